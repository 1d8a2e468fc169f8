package proc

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
)

// A fenced command starts as a copy of this program, named launcherName, which
// reads its orders from a pipe, fences itself and becomes the command.
const (
	launcherName = "rein-fence"
	ordersFD     = 3
	reportFD     = 4 // closed by a successful exec, and otherwise told why not
)

type orders struct {
	Path     string
	Writable []string
}

type report struct {
	Fencing string
	Exec    syscall.Errno
}

// Landlock's rights. Version 3 is the first that covers both renaming and truncating.
const (
	landlockVersion = 3
	fileWrites      = unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE
	deviceCreation  = unix.LANDLOCK_ACCESS_FS_MAKE_CHAR | unix.LANDLOCK_ACCESS_FS_MAKE_BLOCK
	folderWrites    = fileWrites | unix.LANDLOCK_ACCESS_FS_REFER |
		unix.LANDLOCK_ACCESS_FS_REMOVE_DIR | unix.LANDLOCK_ACCESS_FS_REMOVE_FILE |
		unix.LANDLOCK_ACCESS_FS_MAKE_DIR | unix.LANDLOCK_ACCESS_FS_MAKE_REG | unix.LANDLOCK_ACCESS_FS_MAKE_SYM |
		unix.LANDLOCK_ACCESS_FS_MAKE_SOCK | unix.LANDLOCK_ACCESS_FS_MAKE_FIFO
)

var (
	devices   = []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/tty", "/dev/ptmx", "/dev/pts", "/dev/shm"}
	canLaunch bool
)

// FenceAvailable reports whether this system can enforce a Fence.
func FenceAvailable() bool {
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	return errno == 0 && version >= landlockVersion
}

// Main is called first by every program that uses a Fence, TestMain included.
// It does not return when the process is the launcher of a fenced command.
func Main() {
	if len(os.Args) < 2 || os.Args[0] != launcherName {
		canLaunch = true
		return
	}
	unix.CloseOnExec(ordersFD)
	unix.CloseOnExec(reportFD)
	_ = json.NewEncoder(os.NewFile(reportFD, "report")).Encode(launch()) // the exit code is left to say it
	os.Exit(126)
}

func (f *Fence) start(cmd *exec.Cmd) error {
	if !canLaunch {
		return errors.New("this program cannot fence commands, since it has not called proc.Main")
	}
	if !FenceAvailable() {
		return errors.New("this system cannot fence a command's writes: that takes Linux 6.2 with Landlock on")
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

	todo := orders{Path: cmd.Path, Writable: slices.Concat(devices, f.Writable)}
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
	case failure.Fencing != "":
		return fmt.Errorf("setting up its fence: %s", failure.Fencing)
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
		err = restrict(todo.Writable)
	}
	if err != nil {
		return report{Fencing: err.Error()}
	}
	errors.As(syscall.Exec(todo.Path, os.Args[1:], os.Environ()), &failure.Exec)
	return failure
}

// restrict makes the system calls itself: go-landlock binds every thread, and links in cgo to do so.
func restrict(writable []string) error {
	handled := unix.LandlockRulesetAttr{Handled_access_fs: folderWrites | deviceCreation}
	rules, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&handled)), unsafe.Sizeof(handled), 0)
	if errno != 0 {
		return errno
	}
	for _, path := range writable {
		if err := grant(rules, path); err != nil {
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

func grant(rules uintptr, path string) error {
	fd, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0)
	if errors.Is(err, unix.ENOENT) || errors.Is(err, unix.EACCES) {
		return nil // the command could not have written there anyway
	} else if err != nil {
		return err
	}
	defer unix.Close(fd)
	var info unix.Stat_t
	if err := unix.Fstat(fd, &info); err != nil {
		return err
	}
	rule := unix.LandlockPathBeneathAttr{Allowed_access: fileWrites, Parent_fd: int32(fd)}
	if info.Mode&unix.S_IFMT == unix.S_IFDIR {
		rule.Allowed_access = folderWrites
	}
	_, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, rules, unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
	if errno != 0 {
		return errno
	}
	return nil
}
