package sandbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"

	"rein/internal/sys/paths"
)

// A sandboxed command starts as a copy of this program, named launcherName, which
// reads its orders from a pipe, restricts itself and becomes the command.
const (
	launcherName = "rein-sandbox"
	ordersFD     = 3
	reportFD     = 4 // closed by a successful exec, and otherwise told why not
)

type orders struct {
	Path    string
	Handled uint64            // the rights that are denied unless a rule gives them
	Rules   map[string]uint64 // the rights under each path
}

type report struct {
	Problem string
	Exec    syscall.Errno
}

// Landlock's versions and rights.
const (
	oldestVersion  = 3 // the first that covers both renaming and truncating
	socketsVersion = 9 // the first that covers connecting to a unix socket

	read           = unix.LANDLOCK_ACCESS_FS_READ_FILE
	connect        = unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX
	fileWrites     = unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE
	deviceCreation = unix.LANDLOCK_ACCESS_FS_MAKE_CHAR | unix.LANDLOCK_ACCESS_FS_MAKE_BLOCK
	folderWrites   = fileWrites | unix.LANDLOCK_ACCESS_FS_REFER |
		unix.LANDLOCK_ACCESS_FS_REMOVE_DIR | unix.LANDLOCK_ACCESS_FS_REMOVE_FILE |
		unix.LANDLOCK_ACCESS_FS_MAKE_DIR | unix.LANDLOCK_ACCESS_FS_MAKE_REG | unix.LANDLOCK_ACCESS_FS_MAKE_SYM |
		unix.LANDLOCK_ACCESS_FS_MAKE_SOCK | unix.LANDLOCK_ACCESS_FS_MAKE_FIFO
)

var devices = []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/tty", "/dev/ptmx", "/dev/pts", "/dev/shm"}

func version() uintptr {
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return 0
	}
	return version
}

// System names what enforces a Policy here. It is empty if nothing can.
func System() string {
	if version() < oldestVersion {
		return ""
	}
	return Landlock
}

// ClosesSockets reports whether this system enforces Policy.Sockets.
func ClosesSockets() bool { return version() >= socketsVersion }

// orders turns the policy into rules that only grant.
func (p *Policy) orders(program string) orders {
	o := orders{Path: program, Handled: read | folderWrites | deviceCreation, Rules: map[string]uint64{}}
	give := func(rights uint64, roots []string) {
		for _, root := range roots {
			o.Rules[root] |= rights
		}
	}
	// A file that is made beside a hidden one cannot be read, so a path that does not exist is not hidden.
	existing := func(all []string) []string {
		return slices.DeleteFunc(slices.Clone(all), func(path string) bool { return !paths.Exists(path) })
	}
	give(read|folderWrites, append(p.WritableRoots(), devices...))
	give(read, except(slices.Concat([]string{"/"}, p.Readable, p.Writable), existing(p.Hidden)))
	if sockets := existing(p.Sockets); len(sockets) > 0 && ClosesSockets() {
		o.Handled |= connect
		give(connect, except(append([]string{"/"}, p.Writable...), sockets))
	}
	return o
}

// init does not return when the process is the launcher of a sandboxed command. Any program
// that imports this package can so be the launcher, and pays for no other start-up.
func init() {
	if len(os.Args) < 2 || os.Args[0] != launcherName {
		return
	}
	unix.CloseOnExec(ordersFD)
	unix.CloseOnExec(reportFD)
	_ = json.NewEncoder(os.NewFile(reportFD, "report")).Encode(launch()) // the exit code is left to say it
	os.Exit(126)
}

// Start starts a command under the policy.
func (p *Policy) Start(cmd *exec.Cmd) error {
	if !Available() {
		return errors.New("this system cannot sandbox a command: that takes Linux 6.2 with Landlock on")
	}
	ordersIn, ordersOut, err := os.Pipe()
	if err != nil {
		return err
	}
	defer ordersOut.Close()
	reportIn, reportOut, err := os.Pipe()
	if err != nil {
		ordersIn.Close()
		return err
	}
	defer reportIn.Close()

	todo := p.orders(cmd.Path)
	// This path names the running program even after an upgrade has replaced its file.
	cmd.Path, cmd.Args = "/proc/self/exe", append([]string{launcherName}, cmd.Args...)
	cmd.ExtraFiles = []*os.File{ordersIn, reportOut}
	err = cmd.Start()
	ordersIn.Close()
	reportOut.Close()
	if err != nil {
		return err
	}
	_ = json.NewEncoder(ordersOut).Encode(todo) // a launcher without orders says so
	if err := readReport(reportIn); err != nil {
		_ = cmd.Wait() // the report says more
		return err
	}
	return nil
}

func readReport(from io.Reader) error {
	var failure report
	switch err := json.NewDecoder(from).Decode(&failure); {
	case errors.Is(err, io.EOF):
		return nil
	case err != nil:
		return err
	case failure.Problem != "":
		return fmt.Errorf("setting up its sandbox: %s", failure.Problem)
	default:
		return failure.Exec
	}
}

// launch returns only if it fails.
func launch() (failure report) {
	runtime.LockOSThread() // Landlock binds one thread, and exec keeps only the thread that calls it
	var todo orders
	err := json.NewDecoder(os.NewFile(ordersFD, "orders")).Decode(&todo)
	if err == nil {
		err = restrict(todo)
	}
	if err != nil {
		return report{Problem: err.Error()}
	}
	errors.As(syscall.Exec(todo.Path, os.Args[1:], os.Environ()), &failure.Exec)
	return failure
}

// restrict makes the system calls itself: go-landlock binds every thread, and links in cgo to do so.
func restrict(todo orders) error {
	handled := unix.LandlockRulesetAttr{Handled_access_fs: todo.Handled}
	rules, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&handled)), unsafe.Sizeof(handled), 0)
	if errno != 0 {
		return errno
	}
	for path, rights := range todo.Rules {
		if err := grant(rules, path, rights); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, rules, 0, 0); errno != 0 {
		return errno
	}
	return nil
}

func grant(rules uintptr, path string, rights uint64) error {
	fd, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0)
	if errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.EACCES) {
		return nil // The command could not have reached it anyway.
	} else if err != nil {
		return err
	}
	defer unix.Close(fd)
	var info unix.Stat_t
	if err := unix.Fstat(fd, &info); err != nil {
		return err
	}
	rule := unix.LandlockPathBeneathAttr{Allowed_access: rights, Parent_fd: int32(fd)}
	if info.Mode&unix.S_IFMT != unix.S_IFDIR {
		rule.Allowed_access &= read | fileWrites | connect
	}
	_, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, rules, unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
	if errno != 0 {
		return errno
	}
	return nil
}
