"""What `/metrics` says, read by Prometheus's own parser."""

from prometheus_client.parser import text_string_to_metric_families


class Scraped:
    def __init__(self, text):
        self.text = text
        self.samples = [each for family in text_string_to_metric_families(text) for each in family.samples]

    def __call__(self, name, **labels):
        """The sum of the series that have those labels."""
        wanted = (each for each in self.samples if each.name.removeprefix("antiphon_") == name)
        return sum(each.value for each in wanted if labels.items() <= each.labels.items())


async def scrape(api):
    answer = await api.running.http.get(f"{api.running.root}/metrics", headers={"Authorization": "Bearer the key"})
    return Scraped(await answer.text())
