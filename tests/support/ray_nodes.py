"""The nodes of `serve_ray`. This runs in verl's environment too, so it imports nothing of ours."""

import sys
import threading
from pathlib import Path

from ray.cluster_utils import Cluster


def _run_nodes(folder: Path, nodes: list[str]) -> None:
    """Until SIGTERM. `ray start` adds no second node to a cluster that keeps to loopback."""
    cluster = Cluster()  # At exit it ends its own processes. `ray stop` would end everyone's.
    for node in nodes:
        (folder / node / "tmp").mkdir(parents=True)
        own = {
            "NODE": node,
            "HF_HOME": str(folder / node / "huggingface"),
            "PREFECT_HOME": str(folder / node / "prefect"),
            "TMPDIR": str(folder / node / "tmp"),
        }
        cluster.add_node(
            node_ip_address="127.0.0.1",
            num_cpus=1,
            include_dashboard=False,
            dashboard_agent_listen_port=0,
            temp_dir=str(folder / "ray"),
            env_vars=own,
        )
    (folder / "draft").write_text(cluster.address)
    (folder / "draft").rename(folder / "address")
    threading.Event().wait()


if __name__ == "__main__":
    _run_nodes(Path(sys.argv[1]), sys.argv[2:])
