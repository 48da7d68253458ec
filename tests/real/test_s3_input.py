"""A recipe that reads its files from a real S3 server."""

import gzip


def test_files_on_s3_are_read_by_url_and_glob_and_pinned(cli, tmp_path, minio, use):
    use(minio.env)
    bucket = minio.bucket()
    minio.fs.pipe(f"{bucket}/parts/1.csv.gz", gzip.compress(b"q,a\nOne?,1\nTwo?,2\n"))
    minio.fs.pipe(f"{bucket}/held.jsonl", b'{"q": "Three?", "a": 3}\n')
    (tmp_path / "own.yaml").write_text(
        f"name: acme/own\nquestion: q\nanswer: a\nscorer: number\n"
        f"from:\n  train: {bucket}/parts/*.csv.gz\n  test: {bucket}/held.jsonl\n"
    )

    def build():
        return cli("build", "own.yaml", "--direct", "--json").json

    first = build()
    assert {name: s["published"] for name, s in first["splits"].items()} == {"train": 2, "test": 1}
    assert build()["status"] == "unchanged"
    minio.fs.pipe(f"{bucket}/parts/2.csv.gz", gzip.compress(b"q,a\nFour?,4\n"))
    assert build()["splits"]["train"]["published"] == 3
    minio.fs.rm(f"{bucket}/held.jsonl")
    assert f"{bucket}/held.jsonl does not exist." in str(build()["error"])
