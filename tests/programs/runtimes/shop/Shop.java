// Two threads write to each kind of Java object in turn, from a method for each kind.
// Arguments: the CPU time of each thread in milliseconds, and optionally `churn`, which makes them
// allocate fast and replace the objects, so that the collector keeps moving them, or `totals`,
// which leaves out all but the static fields.
package shop;

import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicLongArray;

public class Shop {
    static final int STEPS = 20_000;

    static class Part {
        long serial;
    }

    static final class Queue extends Part {
        volatile int head;
        volatile int tail;
        List<String> names;
        byte[][] pages;
        final char mark = 'q';
    }

    static final class Totals {
        static volatile long produced;
        static volatile long consumed;
        static final String UNIT = "items";
    }

    static final class Shelf {
        final Queue queue = new Queue();
        final AtomicLongArray slots = new AtomicLongArray(3000);
        final AtomicLong sold = new AtomicLong();
    }

    static volatile Shelf shelf = new Shelf();

    static void advanceHead(Queue queue) {
        for (int i = 0; i < STEPS; i++) queue.head++;
    }

    static void advanceTail(Queue queue) {
        for (int i = 0; i < STEPS; i++) queue.tail++;
    }

    static void produce() {
        for (int i = 0; i < STEPS; i++) Totals.produced++;
    }

    static void consume() {
        for (int i = 0; i < STEPS; i++) Totals.consumed++;
    }

    static void fillSlot(AtomicLongArray slots, int slot) {
        for (int i = 0; i < STEPS; i++) slots.incrementAndGet(slot);
    }

    static void sell(AtomicLong sold) {
        for (int i = 0; i < STEPS; i++) sold.incrementAndGet();
    }

    static void litter(Object[] bin) {
        for (int i = 0; i < STEPS; i++)
            bin[i % bin.length] = i % 3 == 0 ? new Part() : new int[i % 16];
    }

    static void work(boolean first, long millis, String mode) {
        boolean churns = mode.equals("churn");
        ThreadMXBean clock = ManagementFactory.getThreadMXBean();
        long end = clock.getCurrentThreadCpuTime() + millis * 1_000_000;
        Object[] bin = new Object[8];
        for (int round = 0; clock.getCurrentThreadCpuTime() < end; round++) {
            if (churns && first && round % 8 == 0) shelf = new Shelf();
            if (churns) litter(bin);
            if (first) produce(); else consume();
            if (mode.equals("totals")) continue;
            if (first) advanceHead(shelf.queue); else advanceTail(shelf.queue);
            fillSlot(shelf.slots, first ? 2500 : 2501);
            sell(shelf.sold);
        }
    }

    public static void main(String[] args) throws InterruptedException {
        long millis = Long.parseLong(args[0]);
        String mode = args.length > 1 ? args[1] : "";
        Thread other = new Thread(() -> work(false, millis, mode),
                                  "a consumer whose name is long: caf\u00e9 \u03bb \ud83d\ude00");
        other.start();
        System.out.println("ready");
        work(true, millis, mode);
        other.join();
    }
}
