package suite

import (
	"path"
	"slices"
	"strings"

	"rein/internal/suite/testcode"
	"rein/internal/text/plain"
)

var (
	schema        = plain.Pattern(`(?i)\.(proto|thrift|fbs|capnp|avsc|graphql|gql|g4|y|l|rl|peg|pegjs|peggy|templ)$|(openapi|swagger)[^/]*\.(ya?ml|json)$`)
	generatedPath = plain.Pattern(`(?i)generated|(^|[/._])gen[/._]`)
	comment       = plain.Pattern(`(?s:""".*?("""|$)|/\*.*?(\*/|$)|<!--.*?(-->|$))|(?m:^[ \t]*(//|#+ |--).*)`)
	fileName      = plain.Pattern(`[\pL\pN_-][\pL\pN_./-]*\.\pL\w*`)
)

// headerSize is how far into a file a generator says where the file came from.
const headerSize = 2 << 10

// generated finds the code that is named after a schema, as calc_pb2.py is after calc.proto, or is called generated where there is one.
// Of other generators it knows only what they say in their output's header.
func (p project) generated(ignored []string) []Artifact {
	sources := slices.DeleteFunc(slices.Clone(ignored), func(file string) bool { return !testcode.IsSource(file) })
	if len(sources) == 0 {
		return nil
	}
	stems, byName := map[string]bool{}, map[string][]string{}
	for _, file := range p.files {
		if schema().MatchString(file) {
			stems[stemOf(file)] = true
		}
		if !testcode.IsProse(file) {
			byName[path.Base(file)] = append(byName[path.Base(file)], file)
		}
	}
	code := Artifact{Source: ".", Kind: Generated}
	for _, file := range sources {
		inputs := p.inputsOf(file, byName)
		if len(inputs) > 0 || stems[stemOf(file)] || len(stems) > 0 && generatedPath().MatchString(file) {
			code.Files, code.Inputs = append(code.Files, file), append(code.Inputs, inputs...)
		}
	}
	if len(code.Files) == 0 {
		return nil
	}
	slices.Sort(code.Inputs)
	code.Inputs = slices.Compact(code.Inputs)
	return []Artifact{code}
}

// inputsOf lists the project's files that a file's header names, if that says that it is generated. byName has them by their base names.
func (p project) inputsOf(file string, byName map[string][]string) (inputs []string) {
	header := strings.Join(comment().FindAllString(string(readHead(p.onDisk(file), headerSize)), -1), "\n")
	// A mock has none of its input's behaviour, so a stale one hides no change to that.
	if !strings.Contains(strings.ToLower(header), "generated") || strings.Contains(strings.ToLower(file), "mock") {
		return nil
	}
	for _, name := range fileName().FindAllString(header, -1) {
		for _, input := range byName[path.Base(name)] {
			// The generator may have run in a subfolder, or have given the full path.
			if strings.HasSuffix("/"+input, "/"+name) || strings.HasSuffix(name, "/"+input) {
				inputs = append(inputs, input)
			}
		}
	}
	return inputs
}

// stemOf returns the first word of a file's name.
func stemOf(file string) string {
	name := strings.ToLower(path.Base(file)) + "."
	return name[:strings.IndexAny(name, "._-")]
}
