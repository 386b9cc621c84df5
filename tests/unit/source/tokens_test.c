#include "c2c/source/tokens.h"

#include "common/base/buffer.h"
#include "tests/support/unit.h"

static void assert_tokens(const char *text, bool is_rust, const char *expected)
{
	struct tokens tokens;
	tokens__init(&tokens, text, is_rust);
	AUTO_BUFFER found = { 0 };
	tokens__for_each(token, &tokens)
		buffer__printf(&found, "%.*s|", (int)token->length, token->text);
	assert_string_equal(buffer__text(&found), expected);
	tokens__exit(&tokens);
}

TEST(comments_and_literals_hide_their_brackets)
{
	assert_tokens("a /* { */ \"}\\\"\" '{' // (\nb->c", false, "a|\"}\\\"\"|'{'|b|->|c|");
	assert_tokens("R\"x()\")x\" 1'000", false, "R\"x()\")x\"|1'000|");
	assert_tokens("/* /* */ { */ r#\"\"}\"# '}'", true, "r#\"\"}\"#|'}'|");
}

TEST(brackets_are_paired_and_enclose)
{
	struct tokens tokens;
	tokens__init(&tokens, "struct s {\n#define X }\n\tint a[2];\n};", false);
	const struct token *brace = tokens.first + 2;
	require(brace->partner);
	assert_int_equal(brace->partner->line, 4);
	assert_ptr_equal(tokens__seek_line(&tokens, 3)->enclosing, brace);
	tokens__exit(&tokens);
}

TEST(any_text_gives_tokens_inside_it)
{
	static const char letters[] = "{}()[]<>\"'/*\\\n#Rr a1";
	unsigned seed = 1;
	for (int round = 0; round < 2000; round++) {
		char text[24] = "";
		for (size_t i = 0; i + 1 < sizeof(text); i++)
			text[i] = letters[rand_r(&seed) % strlen(letters)];
		struct tokens tokens;
		tokens__init(&tokens, text, round % 2);
		tokens__for_each(token, &tokens) {
			assert_true(token->length && token__end(token) <= text + strlen(text));
			assert_true(!token->partner || token->partner->kind == TOKEN_MARK);
		}
		tokens__exit(&tokens);
	}
}

RUN_TESTS(cmocka_unit_test(comments_and_literals_hide_their_brackets),
	  cmocka_unit_test(brackets_are_paired_and_enclose),
	  cmocka_unit_test(any_text_gives_tokens_inside_it))
