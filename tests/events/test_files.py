import hashlib
import random

import pytest

from events.files import CHUNK, FileDamaged, Files


@pytest.fixture
def files(casino):
    return Files(casino.house.store)


@pytest.mark.parametrize("size", [0, 1, CHUNK, 2 * CHUNK + 1])
def test_a_file_reads_back_a_chunk_at_a_time(files, size):
    content = random.Random(size).randbytes(size)
    file = files.write("a/b", [content[:5], content[5:]])
    chunks = list(files.read("a/b", file.sha256))
    assert b"".join(chunks) == content
    assert max(map(len, chunks)) <= CHUNK
    assert (file.size, file.sha256) == (size, hashlib.sha256(content).hexdigest())


def test_a_write_that_breaks_off_leaves_no_file(files):
    def pieces():
        yield bytes(3 * CHUNK)
        raise InterruptedError

    with pytest.raises(InterruptedError):
        files.write("a", pieces())
    assert files.names() == []
    with pytest.raises(FileDamaged):
        next(files.read("a"))
