package repo

import "rein/internal/sys/atomicfile"

func writeAtomically(path string, data []byte) error {
	return atomicfile.Replace(path, atomicfile.Rebuildable, atomicfile.Bytes(data))
}
