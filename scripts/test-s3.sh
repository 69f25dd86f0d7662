#!/usr/bin/env bash
# Runs the storage tests and the rolling restart against a real S3 server: Ceph's gateway, on loopback and in memory.
set -euo pipefail
cd "$(dirname "$0")/.."

for program in ceph-mon ceph-osd radosgw; do
    command -v $program >/dev/null ||
        { echo "$program is missing. Run: apt-get install --no-install-recommends ceph-mon ceph-osd radosgw" >&2; exit 1; }
done

folder=$(mktemp -d)
servers=()
# Their data is thrown away, so they need no time to stop.
trap 'kill -KILL "${servers[@]}" 2>/dev/null; wait 2>/dev/null; rm -rf "$folder"' EXIT

free_port() { .venv/bin/python -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])'; }
new_id() { .venv/bin/python -c 'import uuid; print(uuid.uuid4())'; }
start() {
    "$@" --foreground >>"$folder/log" 2>&1 &
    servers+=($!)
}

cluster=$(new_id) disk=$(new_id) monitor="v2:127.0.0.1:$(free_port)" endpoint="127.0.0.1:$(free_port)"
export CEPH_CONF=$folder/ceph.conf
cat >"$CEPH_CONF" <<END
[global]
fsid = $cluster
mon host = $monitor
public addr = 127.0.0.1
cluster addr = 127.0.0.1
auth cluster required = none
auth service required = none
auth client required = none
# The secure mode needs Ceph's own authentication. S3's credentials are checked all the same.
ms mon client mode = crc
run dir = $folder
admin socket =
log file = $folder/log
mon cluster log file = $folder/log
crash dir = $folder
mon data = $folder/mon
mon data avail crit = 0
osd data = $folder/osd
osd objectstore = memstore
memstore device bytes = 4294967296
osd pool default size = 1
osd pool default pg num = 1
osd pool default pgp num = 1
osd crush chooseleaf type = 0
rgw data = $folder/rgw
rgw frontends = beast endpoint=$endpoint
END

echo "Starting Ceph"
mkdir "$folder"/{mon,osd,rgw}
monmaptool --create --fsid "$cluster" --addv a "[$monitor]" "$folder/monmap" >/dev/null
ceph-mon --id a --mkfs --monmap "$folder/monmap"
start ceph-mon --id a
timeout 120 ceph osd new "$disk" >/dev/null
ceph-osd --id 0 --mkfs --osd-uuid "$disk" 2>>"$folder/log"
start ceph-osd --id 0
secret=$(new_id)
timeout 300 radosgw-admin user create --uid tests --display-name tests --access-key tests --secret "$secret" >/dev/null
start radosgw

TEST_S3_ENDPOINT=http://$endpoint TEST_S3_KEY=tests TEST_S3_SECRET=$secret .venv/bin/pytest -m s3 "$@"
