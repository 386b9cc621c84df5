// build: rustc -O -g
// Prints an address in code that is inlined through the standard library, and then its maps.
use std::arch::asm;

#[inline(never)]
fn run(count: usize) {
    (0..count).for_each(|_| {
        let address: usize;
        unsafe {
            #[cfg(target_arch = "x86_64")]
            asm!("2: lea {}, [rip + 2b]", out(reg) address);
            #[cfg(target_arch = "aarch64")]
            asm!("adr {}, .", out(reg) address);
        }
        println!("{:#x}", address);
    });
}

fn main() {
    run(std::env::args().count());
    print!("{}", std::fs::read_to_string("/proc/self/maps").unwrap());
}
