#include "common/record/preload/link.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/record/preload/system.h"

/* Shells define their own getenv(). */
static const char *find_variable(void)
{
	for (char **entry = environ; *entry; entry++) {
		const char *wanted = CHANNEL_VARIABLE "=";
		const char *text = *entry;
		for (; *wanted && *text == *wanted; text++)
			wanted++;
		if (!*wanted)
			return text;
	}
	return "";
}

bool link__read_settings(struct channel_settings *settings)
{
	const char *text = find_variable();
	for (size_t i = 0; i < sizeof(*settings); i++, text += 2) {
		if (!text[0] || !text[1])
			return false;
		((uint8_t *)settings)[i] = (text[0] - 'a') << 4 | (text[1] - 'a');
	}
	return !*text;
}

/* Once the recorder has gone, any user can take its socket's name. */
static bool leads_to_recorder(int fd, const struct channel_settings *settings)
{
	struct ucred peer;
	socklen_t size = sizeof(peer);
	return syscall(SYS_getsockopt, fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
	       peer.uid == settings->recorder_uid;
}

/* Returns -1 on failure. It never waits, even for a recorder that is stopped. */
static int connect_to_recorder(const struct channel_settings *settings)
{
	int fd =
		(int)syscall(SYS_socket, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	if (fd < 0)
		return -1;
	struct sockaddr_un address;
	socklen_t size = channel__socket_address(settings, &address);
	if (syscall(SYS_connect, fd, &address, size) == 0 && leads_to_recorder(fd, settings))
		return fd;
	syscall(SYS_close, fd);
	return -1;
}

bool link__is_up(const struct channel_settings *settings)
{
	int fd = connect_to_recorder(settings);
	return fd >= 0 && syscall(SYS_close, fd) == 0;
}

struct channel *link__create_channel(void *where, int *fd)
{
	*fd = -1;
	/* Past this limit, sizing the file would raise SIGXFSZ. */
	if (system__limit_of(RLIMIT_FSIZE) < sizeof(struct channel))
		return NULL;
	*fd = (int)syscall(SYS_memfd_create, CHANNEL_FILE_NAME, MFD_CLOEXEC | MFD_ALLOW_SEALING);
	if (*fd < 0)
		return NULL;
	struct channel *channel = NULL;
	if (syscall(SYS_ftruncate, *fd, sizeof(*channel)) == 0 &&
	    syscall(SYS_fcntl, *fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0)
		channel = system__map(where, sizeof(*channel), MAP_SHARED, *fd);
	if (!channel) {
		syscall(SYS_close, *fd);
		*fd = -1;
		return NULL;
	}
	syscall(SYS_madvise, channel, sizeof(*channel), MADV_DONTFORK);
	channel->shadow.epoch_ends[0] = UINT64_MAX;
	return channel;
}

static bool send_with_file(int socket_fd, struct hello *hello, int fd)
{
	union {
		struct cmsghdr header;
		char bytes[CMSG_SPACE(sizeof(fd))];
	} control = { .header = { CMSG_LEN(sizeof(fd)), SOL_SOCKET, SCM_RIGHTS } };
	__builtin_memcpy(CMSG_DATA(&control.header), &fd, sizeof(fd));
	struct msghdr message = {
		.msg_iov = &(struct iovec){ hello, sizeof(*hello) },
		.msg_iovlen = 1,
		.msg_control = &control,
		.msg_controllen = fd < 0 ? 0 : sizeof(control),
	};
	return syscall(SYS_sendmsg, socket_fd, &message, MSG_NOSIGNAL) == sizeof(*hello);
}

bool link__send_hello(const struct channel_settings *settings, const struct image_facts *image,
		      int fd, enum channel_trouble trouble)
{
	struct hello hello = { { settings->secret[0], settings->secret[1] }, *image, trouble };
	int socket_fd = connect_to_recorder(settings);
	bool sent = socket_fd >= 0 && send_with_file(socket_fd, &hello, fd);
	if (socket_fd >= 0)
		syscall(SYS_close, socket_fd);
	if (fd >= 0)
		syscall(SYS_close, fd);
	return sent;
}
