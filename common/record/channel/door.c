#include "common/record/channel/door.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"

enum {
	/* Any user can connect and then say nothing. */
	MAX_CALLERS = 64,
	MAX_ACCEPTS = SOMAXCONN,
	/* The kernel's PID_MAX_LIMIT. */
	MAX_PIDS = 1 << 22,
};

struct error *door__init(struct door *door, struct channel_settings *settings)
{
	*door = (struct door){ .fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK,
					    0) };
	door->has_joined = xcalloc(MAX_PIDS / CHAR_BIT, 1);
	uint64_t name;
	if (door->fd < 0 || getentropy(&name, sizeof(name)) ||
	    getentropy(door->secret, sizeof(door->secret)))
		return error__system(errno, "creating a socket");
	memcpy(settings->secret, door->secret, sizeof(door->secret));
	snprintf(settings->socket_name, sizeof(settings->socket_name), "c2c-%016" PRIx64, name);
	settings->recorder_uid = geteuid();

	struct sockaddr_un address;
	socklen_t size = channel__socket_address(settings, &address);
	if (bind(door->fd, (struct sockaddr *)&address, size) || listen(door->fd, SOMAXCONN))
		return error__system(errno, "creating a socket");
	return NULL;
}

void door__exit(struct door *door)
{
	vec__for_each(caller, &door->callers)
		close(*caller);
	vec__exit(&door->callers);
	free(door->has_joined);
	cleanup__close(&door->fd);
}

void door__close(struct door *door)
{
	shutdown(door->fd, SHUT_RD);
}

/* With a file that could shrink or run out of huge pages, the recorder would die of SIGBUS. */
static struct channel *map_channel(int fd)
{
	struct stat status;
	struct statfs mount;
	int seals = fcntl(fd, F_GET_SEALS);
	if (seals < 0 || !(seals & F_SEAL_SHRINK) || fstatfs(fd, &mount) ||
	    mount.f_type != TMPFS_MAGIC || fstat(fd, &status) ||
	    status.st_size != sizeof(struct channel))
		return NULL;
	void *memory =
		mmap(NULL, sizeof(struct channel), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	return memory == MAP_FAILED ? NULL : memory;
}

/* Keeps the first file that came with the message, or returns -1. */
static int take_file(struct msghdr *message)
{
	const struct cmsghdr *header = CMSG_FIRSTHDR(message);
	if (!header || header->cmsg_type != SCM_RIGHTS || header->cmsg_len == CMSG_LEN(0))
		return -1;
	const int *fds = (const int *)CMSG_DATA(header);
	for (size_t i = 1; CMSG_LEN((i + 1) * sizeof(*fds)) <= header->cmsg_len; i++)
		close(fds[i]);
	return fds[0];
}

static struct member *welcome(struct door *door, int caller, struct hello *hello, int fd)
{
	struct ucred peer;
	socklen_t size = sizeof(peer);
	if (memcmp(hello->secret, door->secret, sizeof(door->secret)) != 0 ||
	    getsockopt(caller, SOL_SOCKET, SO_PEERCRED, &peer, &size))
		return NULL;
	struct channel *channel = map_channel(fd);
	if (!channel) {
		door->troubles |= hello->trouble ?: TROUBLE_NO_CHANNEL;
		return NULL;
	}
	struct image_facts image = hello->image;
	if ((uint32_t)image.parent_pid >= MAX_PIDS || !isset(door->has_joined, image.parent_pid))
		image = (struct image_facts){ .stamp = image.stamp };
	image.pid = peer.pid;
	setbit(door->has_joined, image.pid);
	door->nr_joined++;
	return member__new(image, channel);
}

/* Returns false if the caller has yet to speak. */
static bool hear(struct door *door, int caller, struct member **member)
{
	struct hello hello;
	union {
		struct cmsghdr header;
		char bytes[CMSG_SPACE(sizeof(int))];
	} control;
	struct msghdr message = {
		.msg_iov = &(struct iovec){ &hello, sizeof(hello) },
		.msg_iovlen = 1,
		.msg_control = &control,
		.msg_controllen = sizeof(control),
	};
	ssize_t size = recvmsg(caller, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
	if (size < 0 && errno == EAGAIN)
		return false;
	AUTO_CLOSE int fd = size < 0 ? -1 : take_file(&message);
	if (size == sizeof(hello))
		*member = welcome(door, caller, &hello, fd);
	return true;
}

static void hang_up(struct door *door, size_t index)
{
	int *caller = &door->callers.items[index];
	close(*caller);
	memmove(caller, caller + 1, (--door->callers.len - index) * sizeof(*caller));
}

static bool accept_caller(struct door *door)
{
	int caller = accept4(door->fd, NULL, NULL, SOCK_CLOEXEC);
	if (caller < 0)
		return false;
	if (door->callers.len == MAX_CALLERS)
		hang_up(door, 0);
	vec__push(&door->callers, caller);
	return true;
}

/* In the order of their calls, so that a parent comes before its child. */
struct member *door__admit(struct door *door)
{
	struct member *member = NULL;
	for (size_t i = 0, nr_accepts = 0; !member && nr_accepts < MAX_ACCEPTS;) {
		if (i == door->callers.len) {
			if (!accept_caller(door))
				break;
			i = door->callers.len - 1;
			nr_accepts++;
		}
		if (hear(door, door->callers.items[i], &member))
			hang_up(door, i);
		else
			i++;
	}
	return member;
}
