import re
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from tests.deploy.manifests import K8S, ROOT

RULES = yaml.safe_load((K8S / "monitoring/alerts.yaml").read_text())["spec"]
ALERTS = {rule["alert"]: rule for group in RULES["groups"] for rule in group["rules"]}

HEALTHY = {
    'ablage_queue_depth{stage="ocr"}': "5x60",
    'ablage_queue_running{stage="ocr"}': "1x60",
    'ablage_queue_oldest_wait_seconds{stage="ocr"}': "900x60",
    'ablage_stage_seconds_count{stage="ocr"}': "7x60",
    'ablage_stage_failures_total{stage="ocr",then="retry"}': "0+1x60",
    'ablage_stage_failures_total{stage="ocr",then="give_up"}': "3x60",
    'ablage_leases_expired_total{stage="ocr"}': "0x50 1x10",
    'ablage_check_ok{check="storage"}': "1x60",
    'ablage_http_request_seconds_count{status="200"}': "0+100x60",
    'ablage_http_request_seconds_count{status="503"}': "0+1x60",
}
# For each alert, the one series that differs from the healthy hour.
TROUBLE = {
    "AblageDown": {'ablage_queue_depth{stage="ocr"}': "5x30"},
    "AblageStageStalled": {'ablage_queue_running{stage="ocr"}': "0x60"},
    "AblageBacklog": {'ablage_queue_oldest_wait_seconds{stage="ocr"}': "30000x60"},
    "AblageStageGivenUp": {'ablage_stage_failures_total{stage="ocr",then="give_up"}': "0x50 1x10"},
    "AblageLeasesExpiring": {'ablage_leases_expired_total{stage="ocr"}': "0x50 4x10"},
    "AblageCheckFailing": {'ablage_check_ok{check="storage"}': "1x30 0x30"},
    "AblageRequestsFailing": {'ablage_http_request_seconds_count{status="503"}': "0+20x60"},
}


def test_alerts_use_only_metrics_that_the_services_declare_and_the_docs_list():
    source = "".join(map(Path.read_text, (ROOT / "services").rglob("*.py")))
    declared = re.findall(r'(?:Counter|Gauge|Histogram)\(\s*"(\w+)",\s+"', source)
    used = re.findall(r"ablage_(\w+?)(?:_total|_count)?\b", str([rule["expr"] for rule in ALERTS.values()]))
    assert used and set(used) <= set(declared)
    page = (ROOT / "docs/monitoring.md").read_text()
    assert [name for name in (*declared, *ALERTS) if name not in page] == []


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("promtool"), reason="needs promtool, from Prometheus")
@pytest.mark.parametrize("alert", [None, *ALERTS])
def test_each_alert_fires_on_its_trouble_and_on_nothing_else(alert, tmp_path):
    series = [
        {"series": name, "values": values} for name, values in (HEALTHY | (TROUBLE[alert] if alert else {})).items()
    ]
    firing = [{"labels": f'{{alertname="{alert}"}}', "value": 1}] if alert else []
    check = {"expr": 'count by (alertname) (ALERTS{alertstate="firing"})', "eval_time": "1h", "exp_samples": firing}
    case = {"interval": "1m", "input_series": series, "promql_expr_test": [check]}
    (tmp_path / "rules.yaml").write_text(yaml.safe_dump(RULES))
    (tmp_path / "test.yaml").write_text(yaml.safe_dump({"rule_files": ["rules.yaml"], "tests": [case]}))
    subprocess.run(["promtool", "test", "rules", "test.yaml"], cwd=tmp_path, check=True)
