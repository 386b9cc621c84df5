"""Writes the timer recording of a program without contention, one stretch of its run at a time."""
import perfdata as pd

MS = 1_000_000
STRETCH_MS = 50
CHARGED_READ, ADDRESS_LOST = 0x09, 0x10


class Run:
    def __init__(self):
        self.recording = pd.Recording()
        self.events = {name: self.recording.event(name, pd.BASIC | pd.ADDR | pd.RAW)
                       for name in ("timer/mem-loads/u", "timer/other/u", "c2c/probe/",
                                    "c2c/info/")}
        self.now = 1000 * MS
        self.records = [self.recording.comm(b"app", 1)]
        self.info("format", 2)

    def add(self, event, time, payload, **fields):
        encoded = self.recording.raw(payload) | {pd.PERIOD: self.recording.words(MS)}
        self.records.append(
            self.recording.sample(self.events[event], time, encoded=encoded, **fields))

    def info(self, key, value):
        self.add("c2c/info/", self.now, f"\1\0\0\0{key}\0{value}\0".encode())
        return self

    def tick(self, time, pid, thread, cpu, sight):
        """`sight` is "probed", "lost" for a lost address, or "32-bit"."""
        where = {"pid": pid, "tid": pid + thread, "cpu": cpu, "ip": 0x401000 + time // MS % 64}
        flags, size = (CHARGED_READ, 8) if sight == "probed" else (ADDRESS_LOST, 0)
        access = self.recording.pack("BBBBHHiQ", 1, flags, 255, 0, size, 0, 0,
                                     0 if sight == "32-bit" else where["ip"])
        if sight != "probed":
            self.add("timer/other/u", time, access, **where)
            return
        where["addr"] = 0x700000 + 4096 * thread
        self.add("timer/mem-loads/u", time, access, **where)
        self.add("c2c/probe/", time, self.recording.pack("BBBBII34x", 1, 8, 0, 0, 6400, 30000),
                 **where)

    def phase(self, ms, busy=2, threads=None, waiting=0, cpus=2, unsampled=0, pid=10,
              sight="probed"):
        """`threads` take turns on `busy` CPUs. That many more are `waiting`, or run `unsampled`."""
        for _ in range(ms // STRETCH_MS):
            for step in range(STRETCH_MS):
                for cpu in range(busy):
                    thread = (step // 4 * busy + cpu) % (threads or busy)
                    self.tick(self.now + step * MS + cpu * MS // 3, pid, thread, cpu, sight)
            length = STRETCH_MS * MS
            self.now += length
            self.info("stretch", f"from-ns={self.now - length} until-ns={self.now} cpus={cpus} "
                      f"running-ns={(busy + unsampled) * length} waiting-ns={waiting * length} "
                      f"unsampled-ns={unsampled * length}")
        return self

    def lose(self, count):
        self.records.append(
            self.recording.sideband(pd.LOST, self.recording.words(100, count), self.now))
        return self

    def end(self, how="exited", code=0):
        self.info("ending", how)
        if code is not None:
            self.info("ending-code", code)
        return self.info("end-ns", self.now)

    def save(self, path="perf.data"):
        return pd.save(self.recording.file(self.records), path)
