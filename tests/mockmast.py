"""A stand-in for MAST on loopback, which answers in the forms that astroquery parses."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlparse

PAGE = 2
FILTERS = ("target_name", "dataproduct_type", "ID", "KIC")


class MockMast(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.observations, self.products, self.tic, self.files = [], [], [], {}
        #: What to do to the next requests of a service: an HTTP status, "half", "error", "busy".
        self.mishaps = {}
        self.asked = []

    def offer(self, path, target, pipeline="SPOC", sector=1):
        obsid = f"{target}-{pipeline}-{sector}"
        row = {"target_name": target, "provenance_name": pipeline, "sequence_number": sector}
        if row | {"obsid": obsid} not in self.observations:
            self.observations.append(row | {"obsid": obsid})
        uri = f"mast:TESS/product/{path.name}"
        self.products.append({"obsID": obsid, "productFilename": path.name, "dataURI": uri})
        self.files[uri] = path.read_bytes()


@contextmanager
def mock_mast():
    with MockMast() as server:
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        try:
            yield server
        finally:
            server.shutdown()
            thread.join()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        body = self.server.files[parse_qs(urlparse(self.path).query)["uri"][0]]
        mishap = self._mishap("download")
        self._send(body, mishap if isinstance(mishap, int) else 200, half=mishap == "half")

    def do_POST(self):
        form = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())
        if "colConfigId" in form:
            return self._send_json({name: {"vot.datatype": "char"} for name in FILTERS})
        request = json.loads(form["request"][0])
        service = request["service"]
        if service == "Mast.Catalogs.All.Tic":
            histograms = {"discreteHistogram": {}, "continuousHistogram": {}}
            tables = [{"ExtendedProperties": histograms}]
            return self._send_json({"status": "COMPLETE", "data": {"Tables": tables}})
        kind = {"Mast.Caom.Filtered": "observations", "Mast.Caom.Products": "products"}
        mishap = self._mishap(kind.get(service, "tic"))
        if isinstance(mishap, int):
            return self._send(b"unavailable", mishap)
        if mishap:
            return self._send_json({"status": {"error": "ERROR", "busy": "EXECUTING"}[mishap]})
        # Every star is returned, as a cone search would return neighbours.
        rows, size = getattr(self.server, kind.get(service, "tic")), PAGE
        if service == "Mast.Caom.Products":
            rows = [row for row in rows if row["obsID"] in request["params"]["obsid"].split(",")]
            size = request["pagesize"]
        types = {str: "string", int: "int", float: "float", type(None): "float"}
        first = rows[0] if rows else {"obsid": ""}
        page = request["page"]
        return self._send_json(
            {
                "status": "COMPLETE",
                "fields": [{"name": name, "type": types[type(v)]} for name, v in first.items()],
                "data": rows[(page - 1) * size : page * size],
                "paging": {"page": page, "pagesFiltered": -(-len(rows) // size)},
            }
        )

    def _mishap(self, service):
        self.server.asked.append(service)
        waiting = self.server.mishaps.get(service)
        return waiting.pop(0) if waiting else None

    def _send_json(self, answer):
        self._send(json.dumps(answer).encode())

    def _send(self, body, status=200, half=False):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[: len(body) // 2] if half else body)
