"""Tests of one running server. As a package, they stop it before any other test starts."""
