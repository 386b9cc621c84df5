#include "common/record/runtimes/hotspot/heap.h"
#include "common/record/runtimes/hotspot/layouts.h"
#include "common/record/runtimes/hotspot/threads.h"
#include "tests/unit/record/runtimes/fake_jvm.h"

#define QUEUE (HEAP_START + 0x100)
#define ARRAY (HEAP_START + 0x1000)
#define ELEMENT(index) (ARRAY + 16 + UINT64_C(8) * (index))

enum {
	QUEUE_SIZE = 32,
	ARRAY_LENGTH = 4000,
	THREAD_REGISTER = 15,
	TID = 77,
};

static uint64_t queue_klass, array_klass, java_thread;

static void start(uint32_t version)
{
	jvm__start(version);
	uint64_t part = jvm__add_class("app/Part", vm.object_klass, 24,
				       (struct fake_field[]){ { "serial", "J", 16, 0 }, { 0 } });
	queue_klass = jvm__add_class("app/Shop$Queue", part, QUEUE_SIZE,
				     (struct fake_field[]){ { "tail", "I", 24, FIELD_VOLATILE },
							    { "total", "J", 304, FIELD_STATIC },
							    { "rows", "[[Ljava/util/List;", 12, 0 },
							    { 0 } });
	array_klass = jvm__add_array_class("[J", 3);
	java_thread = memory__alloc(32);
	jvm__put_header(QUEUE, queue_klass);
	jvm__put_header(ARRAY, array_klass);
	memory__put(ARRAY + vm.header_size, 4, ARRAY_LENGTH);
}

/* All zeroes if there is none. */
static struct heap_object find(uint64_t vaddr, uint64_t in_register)
{
	struct klass_cache cache = { 0 };
	struct regs regs = { .values = { [3] = in_register, [THREAD_REGISTER] = java_thread } };
	struct thread_state thread_state = { &(struct sample){ .ip = CODE_START }, &regs, NULL,
					     NULL };
	struct heap_object object;
	bool found = java_heap__find_object(&vm, &cache, memory__cursor(), &thread_state, vaddr,
					    &object);
	return found ? object : (struct heap_object){ 0 };
}

TEST(a_register_leads_to_its_object_whole_or_compressed)
{
	start(21);
	struct heap_object queue = find(QUEUE + 24, QUEUE);
	assert_int_equal(queue.vaddr, QUEUE);
	assert_int_equal(queue.size, QUEUE_SIZE);
	assert_int_equal(queue.type, queue_klass);
	assert_false(queue.is_fresh);
	struct heap_object array = find(ELEMENT(3999), jvm__narrow(ARRAY));
	assert_int_equal(array.vaddr + array.size, ELEMENT(ARRAY_LENGTH));
	assert_int_equal(find(QUEUE + QUEUE_SIZE, QUEUE).size, 0);
}

TEST(without_a_reference_a_neighbour_must_agree)
{
	start(21);
	assert_int_equal(find(QUEUE + 24, 0).size, 0);
	jvm__put_header(QUEUE - 16, vm.object_klass);
	assert_int_equal(find(QUEUE + 24, 0).vaddr, QUEUE);
	assert_int_equal(find(ELEMENT(300), 0).size, 0);
	jvm__put_header(ELEMENT(ARRAY_LENGTH), vm.object_klass);
	assert_int_equal(find(ELEMENT(300), 0).vaddr, ARRAY);
}

TEST(data_that_looks_like_a_header_is_not_taken_for_one)
{
	start(21);
	jvm__put_header(ELEMENT(10), queue_klass);
	assert_int_equal(find(ELEMENT(10), ELEMENT(10)).size, 0);
	assert_int_equal(find(ELEMENT(12), 0).size, 0);
	assert_int_equal(find(ELEMENT(12), ARRAY).vaddr, ARRAY);
}

TEST(moved_and_impossible_objects_have_no_name)
{
	start(21);
	memory__put(QUEUE, VM_WORD, ARRAY | 3);
	assert_int_equal(find(QUEUE + 24, QUEUE).size, 0);
	memory__put(ARRAY + vm.header_size, 4, INT32_MAX);
	assert_int_equal(find(ELEMENT(1), ARRAY).size, 0);
	memory__put(ARRAY + vm.header_size, 4, UINT32_MAX);
	assert_int_equal(find(ELEMENT(1), ARRAY).size, 0);
	jvm__put_header(QUEUE, queue_klass + VM_WORD);
	assert_int_equal(find(QUEUE + 12, QUEUE).size, 0);
}

TEST(what_lies_in_the_threads_allocation_buffer_is_fresh)
{
	start(21);
	memory__put(java_thread + vm.at.thread.tlab + vm.at.thread.tlab_start, VM_WORD, HEAP_START);
	memory__put(java_thread + vm.at.thread.tlab + vm.at.thread.tlab_end, VM_WORD, ARRAY);
	assert_true(find(QUEUE + 24, QUEUE).is_fresh);
	assert_false(find(ELEMENT(0), ARRAY).is_fresh);
}

TEST(a_mirror_stands_for_the_statics_of_its_class)
{
	start(21);
	uint64_t mirror = HEAP_START + 0x400;
	jvm__put_header(mirror, vm.class_klass);
	memory__put(mirror + vm.mirror_size_offset, 4, 312 / VM_WORD);
	memory__put(mirror + vm.mirror_klass_offset, VM_WORD, queue_klass);
	struct heap_object object = find(mirror + 304, mirror);
	assert_int_equal(object.size, 312);
	assert_int_equal(object.type, queue_klass | TYPE_IS_MIRROR);
}

TEST(a_compact_header_holds_its_class)
{
	start(25);
	vm.has_compact_headers = true;
	vm.header_size = VM_WORD;
	memory__put(QUEUE, VM_WORD, (queue_klass - MEMORY_START) << vm.at.mark.klass_shift | 1);
	memory__put(QUEUE + VM_WORD, VM_WORD, UINT64_MAX);
	assert_int_equal(find(QUEUE + 24, QUEUE).type, queue_klass);
}

/* "" if it cannot be described. Lasts until the next call. */
static const char *describe(uint64_t vaddr, bool statics)
{
	static char result[4096];
	CLEANUP(arena__exit) struct arena arena = { 0 };
	struct layout_payload *layout = arena__new(&arena, struct layout_payload, 1);
	struct remote_cursor *remote = memory__cursor();
	struct klass klass;
	if (!klass__read(&klass, &vm, remote, vaddr) ||
	    !klass__describe(&klass, &vm, remote, statics, &arena, layout))
		return "";
	AUTO_BUFFER text = { 0 };
	buffer__printf(&text, "%s in %s:", layout->name, layout->file);
	for (const struct layout_field *field = layout->fields + 2;
	     field < layout->fields + layout->nr_fields; field++)
		buffer__printf(&text, " %s %s %u+%u/%x;", field->type, field->name, field->offset,
			       field->size, field->flags);
	snprintf(result, sizeof(result), "%s", buffer__text(&text));
	return result;
}

TEST(both_forms_of_field_table_give_the_same_layouts)
{
	for (uint32_t version = 17; version <= 21; version += 4) {
		start(version);
		assert_string_equal(describe(queue_klass, false),
				    "app.Shop$Queue in Source.java: java.util.List[][] rows 12+4/2;"
				    " long serial 16+8/0; int tail 24+4/4;");
		assert_string_equal(describe(queue_klass, true),
				    "app.Shop$Queue in Source.java: long total 304+8/0;");
		assert_string_equal(describe(array_klass, false),
				    "long[] in : int length 12+4/1; long  16+8/8;");
	}
}

TEST(impossible_classes_have_no_layout)
{
	static const struct fake_field impossible[][3] = {
		{ { "a", "J", 16, 0 }, { "overlaps", "I", 20, 0 } },
		{ { "outside", "J", 24, 0 } },
		{ { "in_header", "I", 4, 0 } },
		{ { "untyped", "Lapp/Cut", 12, 0 } },
	};
	start(21);
	for (size_t i = 0; i < ARRAY_SIZE(impossible); i++)
		assert_string_equal(
			describe(jvm__add_class("A", vm.object_klass, 24, impossible[i]), false),
			"");
	assert_string_equal(describe(jvm__add_array_class("[J", 2), false), "");
	uint64_t own_parent = jvm__add_class("B", vm.object_klass, 16, NULL);
	memory__put(own_parent + vm.at.klass.super, VM_WORD, own_parent);
	assert_string_equal(describe(own_parent, false), "");
}

static uint64_t add_thread(const void *name, size_t size, uint8_t coder)
{
	vm.thread_klass = jvm__add_class(
		"java/lang/Thread", vm.object_klass, 16,
		(struct fake_field[]){ { "name", "Ljava/lang/String;", 12, 0 }, { 0 } });
	vm.string_klass = jvm__add_class(
		"java/lang/String", vm.object_klass, 24,
		(struct fake_field[]){ { "value", "[B", 12, 0 }, { "coder", "B", 16, 0 }, { 0 } });
	uint64_t thread = HEAP_START + 0x200, string = thread + 16, bytes = string + 24;
	memory__put(thread + 12, 4, jvm__narrow(string));
	jvm__put_header(string, vm.string_klass);
	memory__put(string + 12, 4, jvm__narrow(bytes));
	memory__put(string + 16, 1, coder);
	jvm__put_header(bytes, jvm__add_array_class("[B", 0));
	memory__put(bytes + 12, 4, size);
	memory__write(bytes + 16, name, size);

	memory__put(java_thread + vm.at.thread.object, VM_WORD, memory__add(&thread, VM_WORD));
	memory__put(java_thread + vm.at.thread.os_thread, VM_WORD, memory__add(&(int){ TID }, 4));
	uint64_t list = memory__add((uint64_t[]){ 1, memory__add(&java_thread, VM_WORD) }, 16);
	vm.at.statics.threads = memory__add(&list, VM_WORD);
	return bytes;
}

static const char *name_of(int32_t tid)
{
	static char name[RUNTIME_MAX_NAME];
	CLEANUP(java_threads__exit) struct java_threads threads = { 0 };
	return java_threads__find_name(&threads, &vm, memory__cursor(), tid, name) ? name : "";
}

static void collect_at_a_heap_read(uint64_t vaddr)
{
	if (vm_range__holds(&vm.heap, vaddr))
		memory__put(vm.collected_heap + vm.at.heap.nr_collections, 4, memory.nr_reads);
}

TEST(a_threads_name_becomes_utf8_unless_a_collection_intervenes)
{
	start(21);
	add_thread("caf\xe9", 4, 0);
	assert_string_equal(name_of(TID), "caf\xc3\xa9");
	assert_string_equal(name_of(TID + 1), "");
	uint64_t bytes = add_thread((uint16_t[]){ 'a', 0x20ac, 0xd83d, 0xde00 }, 8, 1);
	assert_string_equal(name_of(TID), "a\xe2\x82\xac\xf0\x9f\x98\x80");
	memset(memory.bytes + (bytes + 12 - MEMORY_START), 0x7f, 2 * RUNTIME_MAX_NAME + 4);
	assert_in_range(strlen(name_of(TID)), RUNTIME_MAX_NAME - 8, RUNTIME_MAX_NAME - 1);
	memory.before_read = collect_at_a_heap_read;
	assert_string_equal(name_of(TID), "");
}

static void read_everything(void)
{
	struct heap_object object = find(ELEMENT(5), ARRAY);
	assert_true(!object.size || heap_object__holds(&object, ELEMENT(5)));
	find(QUEUE + 24, 0);
	describe(queue_klass, false);
	describe(queue_klass, true);
	describe(array_klass, false);
	name_of(TID);
}

TEST(damaged_classes_and_objects_do_no_harm)
{
	for (uint32_t version = 17; version <= 21; version += 4) {
		start(version);
		add_thread("main", 4, 0);
		jvm__damage(MEMORY_START, memory.next, read_everything);
		jvm__damage(QUEUE, QUEUE + 0x140, read_everything);
	}
}

RUN_TESTS(cmocka_unit_test(a_register_leads_to_its_object_whole_or_compressed),
	  cmocka_unit_test(without_a_reference_a_neighbour_must_agree),
	  cmocka_unit_test(data_that_looks_like_a_header_is_not_taken_for_one),
	  cmocka_unit_test(moved_and_impossible_objects_have_no_name),
	  cmocka_unit_test(what_lies_in_the_threads_allocation_buffer_is_fresh),
	  cmocka_unit_test(a_mirror_stands_for_the_statics_of_its_class),
	  cmocka_unit_test(a_compact_header_holds_its_class),
	  cmocka_unit_test(both_forms_of_field_table_give_the_same_layouts),
	  cmocka_unit_test(impossible_classes_have_no_layout),
	  cmocka_unit_test(a_threads_name_becomes_utf8_unless_a_collection_intervenes),
	  cmocka_unit_test(damaged_classes_and_objects_do_no_harm))
