"""The Python API in a real Jupyter kernel, which runs an event loop, with a real S3 store."""

from jupyter_client import KernelManager

CELL = """
import rlprep
release = rlprep.build("openai/gsm8k", sample=True, store={store!r})
again = rlprep.load(release.name, store={store!r})
assert again.scan("train").collect().height == len(again.to_dataset("train")) > 0
assert again.rejected().collect().height == sum(release.manifest.splits["train"].rejected.values())
release
"""


def test_a_notebook_shows_the_progress_and_then_a_table(minio, use, tmp_path):
    use(minio.env | {"IPYTHONDIR": str(tmp_path), "JUPYTER_DATA_DIR": str(tmp_path)})
    kernel = KernelManager(ip="127.0.0.1", connection_file=str(tmp_path / "kernel.json"))
    kernel.start_kernel(cwd=str(tmp_path))
    client, outputs = kernel.client(), []
    try:
        client.start_channels()
        client.wait_for_ready(timeout=120)
        cell = CELL.format(store=minio.bucket())
        reply = client.execute_interactive(cell, output_hook=outputs.append, timeout=120)
    finally:
        client.stop_channels()
        kernel.shutdown_kernel(now=True)
    assert reply["content"]["status"] == "ok", reply["content"]
    shown = {each["msg_type"]: each["content"].get("data") for each in outputs}
    assert "resolve" in shown["update_display_data"]["text/plain"]
    assert "commit" in shown["update_display_data"]["text/plain"]
    assert "<td>train</td>" in shown["execute_result"]["text/html"]
