"""Points the test's own process at the real S3 servers."""

import pytest

from tests.support.proxy import serve_proxy


@pytest.fixture
def use(monkeypatch):
    def set_variables(env):
        for name, value in env.items():
            monkeypatch.setenv(name, value)

    return set_variables


@pytest.fixture
def bucket(minio, use):
    use(minio.env)
    return minio.bucket()


@pytest.fixture
def proxy(minio, bucket, use):
    with serve_proxy(minio.port) as proxy:
        use({"AWS_ENDPOINT_URL": proxy.url})
        yield proxy
