import pytest

from discolab import _native


@pytest.fixture(params=_native.aes_backends())
def backend(request):
    before = _native.aes_backend()
    _native.select_aes_backend(request.param)
    yield request.param
    _native.select_aes_backend(before)
