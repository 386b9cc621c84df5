// build: rustc --edition 2021 -C opt-level=2 -g
// Two threads share a line falsely, in the layout that the argument names.
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::{thread, time::Duration};

#[repr(align(128))]
struct Control(AtomicBool);

static STOP: Control = Control(AtomicBool::new(false));

extern "C" {
    fn sched_getaffinity(pid: i32, size: usize, mask: *mut [u64; 16]) -> i32;
    fn sched_setaffinity(pid: i32, size: usize, mask: *const [u64; 16]) -> i32;
}

// On a busy machine the scheduler may leave two threads on one CPU, where they cannot contend.
fn pin(rank: usize) {
    let (mut allowed, mut chosen) = ([0u64; 16], [0u64; 16]);
    unsafe { sched_getaffinity(0, 128, &mut allowed) };
    if let Some(cpu) = (0..1024).filter(|cpu| allowed[cpu / 64] >> (cpu % 64) & 1 == 1).nth(rank) {
        chosen[cpu / 64] = 1 << (cpu % 64);
        unsafe { sched_setaffinity(0, 128, &chosen) };
    }
}

fn repeat(rank: usize, step: impl Fn()) {
    pin(rank);
    while !STOP.0.load(Relaxed) {
        (0..1000).for_each(|_| step());
    }
}

fn race(first: impl Fn() + Send, second: impl Fn() + Send) {
    thread::scope(|scope| {
        scope.spawn(move || repeat(0, first));
        scope.spawn(move || repeat(1, second));
        thread::sleep(Duration::from_millis(500));
        STOP.0.store(true, Relaxed);
    });
}

#[derive(Default)]
struct Worker {
    tasks: AtomicU32,
}

impl Worker {
    fn finish(&self) {
        self.tasks.fetch_add(1, Relaxed);
    }
}

#[inline(never)]
fn vector() {
    let workers: Vec<Worker> = (0..2).map(|_| Worker::default()).collect();
    race(|| workers[0].finish(), || workers[1].finish());
}

#[derive(Default)]
#[repr(C, align(64))]
struct Service {
    queue: Mutex<u32>,
    worker: Worker,
}

#[inline(never)]
fn shared() {
    let service = Arc::new(Service::default());
    race(|| *service.queue.lock().unwrap() ^= 1, || service.worker.finish());
}

#[inline(never)]
fn global() {
    static COUNTS: [AtomicU32; 2] = [AtomicU32::new(0), AtomicU32::new(0)];
    race(|| _ = COUNTS[0].fetch_add(1, Relaxed), || _ = COUNTS[1].fetch_add(1, Relaxed));
}

#[inline(never)]
fn slice() {
    let workers: Arc<[Worker]> = (0..2).map(|_| Worker::default()).collect();
    race(|| workers[0].finish(), || workers[1].finish());
}

#[inline(never)]
fn optional() {
    let pair = Box::new(std::hint::black_box(Some([Worker::default(), Worker::default()])));
    let workers = (*pair).as_ref().unwrap();
    race(|| workers[0].finish(), || workers[1].finish());
}

fn main() {
    match std::env::args().nth(1).as_deref() {
        Some("vector") => vector(),
        Some("shared") => shared(),
        Some("global") => global(),
        Some("slice") => slice(),
        Some("optional") => optional(),
        _ => std::process::exit(2),
    }
}
