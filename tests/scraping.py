"""Reads a service's metrics as Prometheus does."""

import httpx
from prometheus_client.parser import text_string_to_metric_families


class Samples(list):
    def named(self, name, **labels):
        return [each for each in self if each.name == f"ablage_{name}" and labels.items() <= each.labels.items()]

    def total(self, name, **labels):
        return sum(each.value for each in self.named(name, **labels))


def scrape(address):
    text = httpx.get(f"http://{address}/metrics", trust_env=False, verify=False, timeout=60).raise_for_status().text
    return Samples(sample for family in text_string_to_metric_families(text) for sample in family.samples)
