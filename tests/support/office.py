"""A client of the office."""

import base64
import csv
import io
import json
from urllib.parse import urlencode

from tests.support.screen import Client


class Visitor(Client):
    def __init__(self, url):
        super().__init__(url)
        self.url = url

    def fetch(self, path, **given):
        response = self.request(f"/api/{path}?{urlencode(given)}")
        assert response.status == 200, response.body
        return response.body

    def page(self, view, **given):
        return self.fetch(f"page/{view}", **given).decode()

    def table(self, view, name, **given):
        text = self.fetch(f"file/{view}/{name}.csv", **given).decode("utf-8-sig")
        return list(csv.DictReader(io.StringIO(text)))

    def lots(self, **given):
        return self.table("deliveries", "lots", **given)

    def act(self, action, status=200, **fields):
        response = self.request(f"/api/do/{action}", json.dumps(fields), Content_Type="application/json")
        assert response.status == status, response.body
        return json.loads(response.body)

    def upload(self, action, name, text, status=200, **fields):
        file = {"name": name, "content": base64.b64encode(text.encode()).decode()}
        return self.act(action, status, file=file, **fields)
