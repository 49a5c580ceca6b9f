import pytest


@pytest.fixture
def write(tmp_path):
    """``write(content, name)`` saves text or bytes, and returns the path."""

    def write(content, name="table.txt"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write
