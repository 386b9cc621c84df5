// build: gcc -g
/* Many shapes of code in one thread, to be single-stepped from where it stops itself. */
#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>

#define APART __attribute__((noinline))

enum {
	COUNT = 10,
	ROUNDS = 8,
};

struct node {
	struct node *next;
	atomic_long hits;
	void (*visit)(struct node *node);
	int weights[5];
};

static struct node nodes[COUNT];
static long grid[COUNT][COUNT];
static unsigned char bytes[4 * COUNT];
static __thread long per_thread[COUNT];
static volatile long sink;

static APART void count_hit(struct node *node)
{
	atomic_fetch_add(&node->hits, 1);
}

static APART void double_hits(struct node *node)
{
	long seen = atomic_load(&node->hits);
	while (!atomic_compare_exchange_weak(&node->hits, &seen, seen * 2))
		continue;
}

static APART void visit_next(struct node *node)
{
	if (node->next)
		count_hit(node->next);
}

static APART void link_nodes(int round)
{
	static void (*const visitors[])(struct node *) = { count_hit, double_hits, visit_next };

	for (int i = 0; i < COUNT; i++) {
		nodes[i].next = i + 1 < COUNT ? &nodes[i + 1] : NULL;
		nodes[i].visit = visitors[(i + round) % 3];
		nodes[i].weights[i % 5] += i * round;
	}
}

static APART void chase(struct node *node)
{
	for (; node; node = node->next)
		node->visit(node);
}

/* Short inner loops, whose first round must not be taken for a later one. */
static APART void sweep_triangle(long (*rows)[COUNT], int size)
{
	for (int row = 1; row < size; row++) {
		for (long *cell = rows[row]; cell < rows[row] + row % 4 + 1; cell++)
			*cell += *(cell - COUNT) + row;
	}
}

static APART long interpret(const unsigned char *code, size_t size, long *stack)
{
	long *top = stack;

	for (size_t i = 0; i < size; i++) {
		switch (code[i] % 7) {
		case 0:
			top = stack + i % 8;
			__attribute__((fallthrough));
		case 1:
			*top += code[i];
			break;
		case 2:
			top[1] = *top;
			__attribute__((fallthrough));
		case 3:
			per_thread[i % COUNT] += top[1];
			break;
		case 4:
			top = grid[i % COUNT];
			break;
		case 5:
			atomic_thread_fence(memory_order_seq_cst);
			break;
		default:
			*top ^= nodes[code[i] % COUNT].weights[i % 5];
		}
	}
	return *top;
}

/* The stores change the very stack slots that their addresses were loaded from. */
static APART void redirect(int round)
{
	long *cell = grid[round];
	long **handle = &cell;

	for (int i = 0; i < COUNT - 1; i++) {
		*handle = cell + (*cell & 1);
		*cell += i;
	}
}

static APART void sort_bytes(unsigned char *items, int count)
{
	for (int i = 1; i < count; i++) {
		unsigned char item = items[i];
		int j = i;
		for (; j > 0 && items[j - 1] > item; j--)
			items[j] = items[j - 1];
		items[j] = item;
	}
}

int main(void)
{
	long stack[COUNT] = { 0 };

	raise(SIGSTOP);
	for (int round = 0; round < ROUNDS; round++) {
		for (size_t i = 0; i < sizeof(bytes); i++)
			bytes[i] = (i * 37 + round) * 101 >> 3;
		link_nodes(round);
		chase(nodes);
		sweep_triangle(grid, COUNT - round);
		sink = interpret(bytes, sizeof(bytes), stack);
		redirect(round);
		sort_bytes(bytes, COUNT - round);
	}
	return 0;
}
