package checkpoint

import (
	"runtime"
	"strings"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// refuseFlock makes flock fail on this test's thread, as it does on Lustre and some NFS. The thread ends with the test.
func refuseFlock(t *testing.T, cause unix.Errno) {
	runtime.LockOSThread()
	filter := []unix.SockFilter{
		{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS}, // the call's number
		{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: unix.SYS_FLOCK, Jf: 1},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ERRNO | uint32(cause)},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW},
	}
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	require.NoError(t, unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
	if _, _, errno := unix.Syscall(unix.SYS_PRCTL, unix.PR_SET_SECCOMP, unix.SECCOMP_MODE_FILTER, uintptr(unsafe.Pointer(&program))); errno != 0 {
		t.Skipf("this kernel has no seccomp: %v", errno)
	}
}

func TestAFileSystemWithoutLocksWarnsOnceAndIsUsed(t *testing.T) {
	for _, cause := range []unix.Errno{unix.ENOSYS, unix.ENOLCK, unix.EOPNOTSUPP} {
		t.Run(cause.Error(), func(t *testing.T) {
			refuseFlock(t, cause)
			f := open(t, t.TempDir())
			f.saveRounds("aa", 0, stateAfter(1))
			f.saveRounds("bb", 0, stateAfter(2))
			require.Equal(t, stateAfter(1), f.latest("aa"))
			require.Equal(t, 1, strings.Count(f.logged.String(), "has no locks"))
			require.NoError(t, f.Close())
		})
	}
}
