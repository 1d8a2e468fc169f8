# Turns the events of `go test -json` back into the text that go would have printed.

function field(name) {
	if (!match($0, "\"" name "\":\"([^\"\\\\]|\\\\.)*\""))
		return ""
	return substr($0, RSTART + length(name) + 4, RLENGTH - length(name) - 5)
}

function unescape(text,    plain, at, code) {
	plain = ""
	while ((at = index(text, "\\")) > 0) {
		code = substr(text, at + 1, substr(text, at + 1, 1) == "u" ? 5 : 1)
		plain = plain substr(text, 1, at - 1) (code in escapes ? escapes[code] : length(code) == 1 ? code : "")
		text = substr(text, at + 1 + length(code))
	}
	return plain text
}

function show(text) {
	printf "%s", unescape(text)
	fflush()
}

BEGIN {
	escapes["n"] = "\n"; escapes["t"] = "\t"; escapes["r"] = "\r"; escapes["u001b"] = "\033"
	escapes["u003c"] = "<"; escapes["u003e"] = ">"; escapes["u0026"] = "&"
}

!/^[{]/ { print; next }

/"Action":"build-output"/ { show(field("Output")); next }

# Packages run side by side, so each one's text is held until it ends. Without -v, so is each test's.
/"Action":"output"/ {
	text = field("Output"); pkg = field("Package"); test = field("Test")
	if (verbose || test == "") {
		if (verbose || text != "PASS\\n")
			lines[pkg, ++count[pkg]] = text
	} else if (text !~ /^=== / && length(held[pkg, test]) < 65536)
		held[pkg, test] = text ~ /^ *--- FAIL/ ? text held[pkg, test] : held[pkg, test] text
	next
}

/"Action":"(pass|fail|skip)"/ {
	pkg = field("Package"); test = field("Test")
	if (test != "") {
		if (!verbose && /"Action":"fail"/)
			lines[pkg, ++count[pkg]] = held[pkg, test]
		delete held[pkg, test]
		next
	}
	for (key in held) # the tests that a crash cut off
		if (index(key, pkg SUBSEP) == 1) {
			show(held[key])
			delete held[key]
		}
	for (i = 1; i <= count[pkg]; i++) {
		show(lines[pkg, i])
		delete lines[pkg, i]
	}
	count[pkg] = 0
}
