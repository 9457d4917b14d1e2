"""nginx, with the block of docs/deployment.md."""

import re
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

from benchmarks.servers import wait_until
from tests.support.installations import make_certificate
from tests.support.needs import need

DOC = Path(__file__).parents[2] / "docs" / "deployment.md"


@contextmanager
def run_nginx(folder, port, upstream_port, version="1.1"):
    nginx = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
    need(nginx, "nginx")
    make_certificate(folder)
    block = re.search(r"```nginx\n(.*?)```", DOC.read_text(), re.DOTALL)[1]
    block = block.replace(":8000;", f":{upstream_port};").replace("listen 443", f"listen 127.0.0.1:{port}")
    block = block.replace("/etc/ssl/", "").replace("proxy_http_version 1.1", f"proxy_http_version {version}")
    scratch = "".join(f"{kind}_temp_path {kind};" for kind in ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"])
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid pid; events {{}} http {{{scratch}{block}}}"
    )
    with subprocess.Popen([nginx, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as process:
        try:
            wait_until((folder / "pid").exists, 30, "nginx")
            yield
        finally:
            process.terminate()
