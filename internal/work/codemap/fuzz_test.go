package codemap

import "testing"

func FuzzScan(f *testing.F) {
	f.Add([]byte("export class A { b() { return `${/x/.test('}')}` } }\nimport c from 'd'"))
	f.Add([]byte("from a import b\nclass C:\n    '''doc'''\n    async def d(self): pass"))
	f.Add([]byte("use a::{b, c};\nimpl<'a> D<'a> { pub fn e() { r#\"x\"# } }"))
	f.Fuzz(func(_ *testing.T, source []byte) {
		for _, language := range []string{"JavaScript", "TypeScript", "Python", "Rust", "Go"} {
			scan(language, source) // whatever a repository holds, indexing it must not panic
		}
	})
}
