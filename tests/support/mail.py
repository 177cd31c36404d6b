"""A loopback mail server that speaks just enough SMTP."""

import threading
from email import message_from_bytes, policy
from socketserver import StreamRequestHandler, ThreadingTCPServer


class _Session(StreamRequestHandler):
    def handle(self):
        self.wfile.write(b"220 localhost\r\n")
        for line in self.rfile:
            reply = b"250 OK"
            if line.upper().startswith(b"RCPT") and b"nobody@" in line:
                reply = b"550 No such mailbox " + line.strip()
            elif line.upper().startswith(b"DATA"):
                self.wfile.write(b"354 Go on\r\n")
                data = b"".join(iter(self.rfile.readline, b".\r\n"))
                self.server.messages.append(message_from_bytes(data, policy=policy.default))
            elif line.upper().startswith(b"QUIT"):
                reply = b"221 Bye"
            self.wfile.write(reply + b"\r\n")


class MailServer(ThreadingTCPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Session)
        self.url = f"smtp://127.0.0.1:{self.server_address[1]}"
        self.messages = []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
