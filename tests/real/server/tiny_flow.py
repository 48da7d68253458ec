"""A flow on the embedded server, run as a script: `tiny_flow.py finish|hang`."""

import sys
import time

from rlprep.flows.server.embedded import embedded_server
from rlprep.pipelines.errors import ServiceError

TASKS = 80  # Their events fill more than one of the recorder's batches.


def main(mode: str) -> None:
    with embedded_server() as server:
        assert "prefect" not in sys.modules
        print(server.child.process.pid, server.api_url, flush=True)

        from prefect import flow, get_run_logger, task
        from prefect.artifacts import create_markdown_artifact

        @task
        def greet(number: int) -> None:
            get_run_logger().info("hello %s", number)

        @flow
        def tiny() -> None:
            if mode == "hang":
                print("running", flush=True)
                time.sleep(600)
            create_markdown_artifact("done", key="report")
            greet.map(range(TASKS)).result()

        with server.connect():
            tiny()


if __name__ == "__main__":
    try:
        main(sys.argv[1])
    except ServiceError as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(130)
