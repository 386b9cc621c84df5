// build: c++ -O1 -g -shared -fPIC
// A plugin whose operator new, with -DOWN_NEW, makes blocks that only its own delete can take.
#include <cstdlib>
#include <new>

#ifdef OWN_NEW
static const size_t header_size = 64;

void *operator new(size_t size)
{
	return static_cast<char *>(malloc(header_size + size)) + header_size;
}

void operator delete(void *block) noexcept
{
	free(static_cast<char *>(block) - header_size);
}
#endif

extern "C" void *plugin_make()
{
	return operator new(sizeof(int));
}

extern "C" void plugin_drop(void *object)
{
	operator delete(object);
}
