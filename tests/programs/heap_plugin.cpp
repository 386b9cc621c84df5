// build: c++ -O2 -g -shared -fPIC -fno-optimize-sibling-calls
// A C++ library for a C program to load. FRAME_SIZE changes its unwinding, but not its addresses.
#ifndef FRAME_SIZE
#define FRAME_SIZE 256
#endif

extern "C" long *plugin_allocate()
{
	volatile char frame[FRAME_SIZE];
	frame[0] = 1;
	delete[] new volatile char[frame[0]];
	return new long[3];
}
