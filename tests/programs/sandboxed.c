// build: cc -O2 -g -D_GNU_SOURCE
// Installs a filter that kills for the system calls of a probe and of joining, behind the back of
// any preloaded library. Then it works, or runs a command.
#include <dlfcn.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "bumper.h"

int main(int argc, char **argv)
{
	static uint64_t counter;
	struct sock_filter steps[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_process_vm_readv, 1, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_socket, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog filter = { sizeof(steps) / sizeof(steps[0]), steps };
	long (*libc_syscall)(long, ...) = dlsym(dlopen("libc.so.6", RTLD_NOW), "syscall");
	if (libc_syscall(SYS_prctl, PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
	    libc_syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &filter))
		return EXIT_FAILURE;
	if (argc > 1)
		return (int)libc_syscall(SYS_execve, argv[1], argv + 1, environ);
	bump(&counter, 300);
	return EXIT_SUCCESS;
}
