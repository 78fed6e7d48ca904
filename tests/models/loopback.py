"""A fake provider on a real socket, for runs in other processes."""

import contextlib
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx2


@contextlib.contextmanager
def listening(server, seconds_an_event=0.0):
    """Yields the options that point `harness run` at the server. It bills a request whether or not anyone waits."""
    one_at_a_time = threading.Lock()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            length = int(self.headers["content-length"])
            if len(body := self.rfile.read(length)) < length:
                return  # its sender was killed
            request = httpx2.Request("POST", f"http://127.0.0.1{self.path}", headers=self.headers.items(), content=body)
            with one_at_a_time:
                response = server.handle(request)
            with contextlib.suppress(ConnectionError):
                self.send_response(response.status_code)
                for name in {"content-type", "retry-after", "retry-after-ms"} & response.headers.keys():
                    self.send_header(name, response.headers[name])
                self.end_headers()
                for event in response.iter_bytes():
                    time.sleep(seconds_an_event)
                    self.wfile.write(event)

        def log_message(self, *words):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as http:
        threading.Thread(target=http.serve_forever, args=(0.02,), daemon=True).start()
        server.url = f"http://127.0.0.1:{http.server_port}/v1"
        try:
            yield ["--model", server.model, "--base-url", server.url, *(["--price", server.price] * bool(server.price))]
        finally:
            http.shutdown()
