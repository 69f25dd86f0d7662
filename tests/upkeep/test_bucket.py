import pytest

from ablage_ingest import names
from ablage_ingest.storage import open_storage
from tests import s3
from tests import stack as stacks
from tests.stack import kinds


@pytest.mark.parametrize("kind", s3.SERVERS)
def test_an_export_moves_an_archive_into_a_bucket_where_verify_finds_damage(kind, stack, database_url, tmp_path):
    id, purged = stack.add(), stack.add()
    stack.export(tmp_path)
    with s3.server(kind) as server:
        bucket = server.new_bucket()
        with stacks.running(database_url, storage_url=f"s3://{bucket}/archive", **server.variables) as moved:
            assert moved.restore(tmp_path).faults == []
            assert moved.contents("Brief") == stack.contents("Brief")
            moved.purge(purged)
            assert not [key for key in server.keys(bucket) if purged in key]

            server.client.delete_object(Bucket=bucket, Key=f"archive/{names.preview_key(id)}")
            for key in ("archive/stray", "beside/the/archive"):
                server.client.put_object(Bucket=bucket, Key=key, Body=b"stray")
            assert kinds(moved.verify()) == [("preview", id), ("stray", "")]
            assert kinds(moved.export(tmp_path)) == [("preview", id)]

            with pytest.MonkeyPatch.context() as patch:
                for name, value in server.variables.items():
                    patch.setenv(name, value)
                storage = open_storage(f"s3://{bucket}/archive")
                keys = list(storage.keys_after(""))
                assert list(storage.keys_after(keys[0])) == keys[1:] != []
