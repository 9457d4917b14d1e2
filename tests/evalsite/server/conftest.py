from tests.support.web_servers import web_server  # noqa: F401
