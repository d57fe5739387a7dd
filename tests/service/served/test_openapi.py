"""Schemathesis makes requests from the OpenAPI spec, valid and not."""

import pytest
import schemathesis
from hypothesis import HealthCheck, given, settings
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

CHECKS = [
    not_a_server_error,
    status_code_conformance,
    content_type_conformance,
    response_schema_conformance,
]


@pytest.fixture(scope="module")
def operations(api, server):
    schema = schemathesis.openapi.from_dict(api.get("/openapi.json").json())
    schema.config.update(base_url=server)
    return [found.ok() for found in schema.get_all_operations()]


def examples(count):
    return settings(
        max_examples=count,
        deadline=None,
        derandomize=True,
        database=None,
        suppress_health_check=list(HealthCheck),
    )


@pytest.mark.parametrize("mode", GenerationMode)
def test_no_request_gets_a_server_error(operations, mode):
    assert len(operations) == 4
    # Only a request with input can be made invalid.
    tried = [o for o in operations if mode is GenerationMode.POSITIVE or "/predict" in o.path]
    for operation in tried:

        @examples(80 if operation.method == "post" else 20)
        @given(operation.as_strategy(generation_mode=mode))
        def ask(case):
            case.call_and_validate(checks=CHECKS, timeout=120)

        ask()


def test_no_parameter_gets_a_server_error_beside_a_real_photo(operations, photos):
    """Random bytes are never a photo, so the test above never reaches the model."""
    (predict,) = (operation for operation in operations if operation.method == "post")
    statuses = set()

    @examples(15)
    @given(predict.as_strategy(body=photos[0].read_bytes(), media_type="application/octet-stream"))
    def ask(case):
        statuses.add(case.call_and_validate(checks=CHECKS, timeout=120).status_code)

    ask()
    assert 200 in statuses
