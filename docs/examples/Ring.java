/** Two threads advance the two ends of one ring. */
public class Ring {
    static final int STEPS = 300_000_000;

    int capacity = 1024;
    volatile int head;
    volatile int tail;

    void produce() {
        for (int i = 0; i < STEPS; i++)
            head++;
    }

    void consume() {
        for (int i = 0; i < STEPS; i++)
            tail++;
    }

    public static void main(String[] args) throws InterruptedException {
        Ring ring = new Ring();
        Thread consumer = new Thread(ring::consume, "consumer");
        consumer.start();
        ring.produce();
        consumer.join();
    }
}
