from ray_buddha import storage
from ray_buddha.catalogue.reading import read_catalogue
from ray_buddha.catalogue.settings import CatalogueSettings


def test_a_collection_in_s3_is_read_as_one_on_disk(s3_bucket, read_csv):
    # Enough folders that they are listed as one tree.
    names = [f"scans/Statue {number}/front+1.jpg" for number in range(40)]
    for name in names:
        storage.write_bytes(f"{s3_bucket}/{name}", b"photo")
    locations = [f"{s3_bucket}/{name}" for name in names]

    def read(text, **settings):
        storage.write_bytes(f"{s3_bucket}/catalogue.csv", text.encode())
        return read_catalogue(f"{s3_bucket}/catalogue.csv", CatalogueSettings(**settings)).entries

    by_path = read("\n".join(["image", *(name.upper() for name in names), "scans/none/1.jpg"]))
    assert [entry.image for entry in by_path] == [*locations, None]
    assert all(entry.stamp for entry in by_path[:-1])

    by_number = read("object\nStatue 3\nStatue 30\n", images=f"{s3_bucket}/scans/")
    assert [entry.image for entry in by_number] == [locations[3], locations[30]]

    from_disk = read_csv(f"image\n{locations[7]}\n").entries[0]
    assert (from_disk.image, from_disk.stamp) == (locations[7], by_path[7].stamp)

    folders = read_catalogue(f"{s3_bucket}/scans", CatalogueSettings()).entries
    assert {entry.label for entry in folders} == {f"Statue {number}" for number in range(40)}
