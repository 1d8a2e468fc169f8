package private

import (
	"os"
	"testing"

	"rein/internal/testkit"
)

func TestACopysMavenRepositoryLacksTheProjectsOwnArtifacts(t *testing.T) {
	t.Parallel()
	home := testkit.Folder(t, files{
		".m2/settings.xml":       "<settings><localRepository>${user.home}/m</localRepository></settings>",
		"m/org/shop/top/1/a.pom": "", "m/org/shop/core/1/a.jar": "", "m/org/shop/extra/1/a.jar": "", "m/org/shop/other/1/a.jar": "", "m/junit/a.jar": "",
	})
	const inherits = "<project><parent><groupId>org.shop</groupId><artifactId>top</artifactId></parent>"
	p := committed(t, files{
		"pom.xml": "<?xml version='1.0' encoding='ISO-8859-1'?><project><name>Caf\xe9</name><groupId>org.shop</groupId><artifactId>top</artifactId>" +
			"<modules><module>a</module></modules><profiles><profile><modules><module>b/extra.xml</module></modules></profile></profiles></project>",
		"a/pom.xml":   "\ufeff" + inherits + "<artifactId>core</artifactId><modules><module>..</module></modules></project>",
		"b/extra.xml": inherits + "<artifactId>extra</artifactId></project>",
	})
	env, before := []string{"HOME=" + home, "PATH=" + os.Getenv("PATH"), "MAVEN_OPTS=-Xmx1g"}, contents(t, home+"/m")
	for state, enter := range map[string]string{
		testkit.Folder(t, nil): `cd "${MAVEN_OPTS#-Xmx1g -Dmaven.repo.local=}"`,
		p.home:                 `eval set -- "$JAVA_TOOL_OPTIONS"; cd "${1#-Dmaven.repo.local=}"`, // Its path has a space.
	} {
		p.home = state
		script := enter + "; find -L . -type f | sort; mkdir -p org/shop/core/1; echo new > org/shop/core/1/a.jar"
		equal(t, p.run(p.open("run"), env, script), "./junit/a.jar\n./org/shop/other/1/a.jar")
	}
	equal(t, contents(t, home+"/m"), before)
}
