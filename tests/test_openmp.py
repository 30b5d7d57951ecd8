import ctypes

import pytest

from txscore_core.errors import needing_openmp


@pytest.mark.parametrize(("library", "remedy"), [("libomp.dylib", "brew install libomp"), ("libgomp.so.1", "libgomp1")])
def test_a_missing_openmp_library_is_named_with_its_remedy(tmp_path, library, remedy):
    with pytest.raises(OSError, match=remedy), needing_openmp():
        ctypes.CDLL(str(tmp_path / library))


def test_another_missing_library_keeps_its_own_message(tmp_path):
    with pytest.raises(OSError, match="libother"), needing_openmp():
        ctypes.CDLL(str(tmp_path / "libother.so"))
