package settings

import (
	"strings"
	"testing"
)

func FuzzDotenv(f *testing.F) {
	f.Add("# a\nexport A='b c'\nB=\"d\\n\ne\" # f\nC = g#h\nD=\"open\n")
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	f.Fuzz(func(t *testing.T, text string) {
		variables, problems := parseDotenv(".env", text)
		if len(variables)+len(problems) > strings.Count(text, "\n")+1 {
			t.Errorf("a line was read twice: %v, %v", variables, problems)
		}
		variables, problems = parseDotenv(".env", `A="`+quote.Replace(text)+"\" # a\nB=b")
		if len(problems) > 0 || len(variables) != 2 || variables[0].value != text {
			t.Errorf("in quotes it reads as %v, %v", variables, problems)
		}
	})
}
