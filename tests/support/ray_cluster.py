"""Runs the manual's example on a head and two workers, all on loopback, and pickles its rows and statistics."""

import os
import pickle
import tempfile
from pathlib import Path
from unittest.mock import Mock, patch

from support.manual import example


# The dashboard's process asks the clouds' metadata addresses and sends a report, even with both it and usage
# statistics turned off.
@patch("ray._private.node.Node.start_api_server", Mock())
def main():
    # Ray reads its settings when it is imported.
    import ray
    from ray.cluster_utils import Cluster

    cluster = Cluster(initialize_head=True, head_node_args={"num_cpus": 0, "include_dashboard": False})
    try:
        for _ in range(2):
            cluster.add_node(num_cpus=2, object_store_memory=400 << 20)
        cluster.connect()
        # Or else the first to start might take all the work.
        ray.data.DataContext.get_current().wait_for_min_actors_s = 300
        names = {"__name__": "__main__"}
        exec(example("ray.data"), names)
        Path("results.pickle").write_bytes(pickle.dumps((names["embedded"].take_all(), names["embedded"].stats())))
    finally:
        ray.shutdown()
        cluster.shutdown()


if __name__ == "__main__":
    # Ray's sockets need a short path.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        os.environ.update(RAY_TMPDIR=scratch, RAY_USAGE_STATS_ENABLED="0")
        # In spite of its name, this keeps nodes on loopback, where they would look for a route to the internet.
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
        main()
