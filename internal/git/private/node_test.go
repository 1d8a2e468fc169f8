package private

import (
	"fmt"
	"path/filepath"
	"testing"

	"rein/internal/testkit"
)

func (p project) addDependencies(c *Copy, tree string) []string {
	p.t.Helper()
	check(p.t, c.Checkout(p.t.Context(), tree))
	packages, err := c.AddDependencies(p.t.Context(), p.folder())
	check(p.t, err)
	return packages.Added
}

func nodeEnv(t *testing.T) []string {
	t.Helper()
	testkit.Program(t, "npm")
	testkit.NodeModules(t)
	return append(testkit.Toolchains(t), "npm_config_audit=false")
}

func TestWorkspaceLinksLeadToTheCopy(t *testing.T) {
	t.Parallel()
	for manager, version := range map[string]string{"npm": "*", "yarn": "*", "pnpm": "workspace:*"} {
		t.Run(manager, func(t *testing.T) {
			t.Parallel()
			env := nodeEnv(t)
			p := committed(t, files{
				".gitignore": "node_modules\n",
				"package.json": `{"private": true, "workspaces": ["packages/*"], "scripts": {"where": "lib > where.txt"},
					"dependencies": {"lib": "` + version + `"}}`,
				"pnpm-workspace.yaml":       "packages: ['packages/*']\nverifyDepsBeforeRun: error\n",
				"packages/lib/package.json": `{"name": "lib", "version": "1.0.0", "bin": {"lib": "index.js"}}`,
				"packages/lib/index.js":     "#!/usr/bin/env node\nconsole.log(__filename)\n",
			})
			sh(t, p.dir, env, manager+" install --offline")
			before := contents(t, p.dir)
			c := p.open("run")
			own := filepath.Join(c.Dir, "packages/lib/index.js")
			equal(t, p.run(c, env, `node -e 'require("lib")'`), own)
			equal(t, p.run(c, env, manager+" run where >/dev/null 2>&1 || "+manager+" run where; cat where.txt"), own)
			equal(t, sh(t, c.Dir, nil, "grep -rl '"+p.dir+"' node_modules || true"), "")
			equal(t, contents(t, p.dir), before)
		})
	}
}

// tarball makes a package whose program prints its name and version, after those of what it needs.
func tarball(t *testing.T, name, version string, needs files) string {
	t.Helper()
	dependencies, code := "", "#!/usr/bin/env node\n"
	for needed, address := range needs {
		dependencies, code = fmt.Sprintf("%q: %q", needed, address), code+"require('"+needed+"')\n"
	}
	dir := testkit.Folder(t, files{
		"package/package.json": fmt.Sprintf(
			`{"name": %q, "version": %q, "bin": "index.js", "dependencies": {%s}}`,
			name,
			version,
			dependencies,
		),
		"package/index.js": code + "console.log('" + name + " " + version + "')\n",
	})
	sh(t, dir, nil, "tar czf p.tgz package")
	return "file:" + filepath.Join(dir, "p.tgz")
}

func TestNewNodePackagesAreBrought(t *testing.T) {
	t.Parallel()
	for _, manager := range []string{"npm", "pnpm"} {
		t.Run(manager, func(t *testing.T) {
			t.Parallel()
			env, kept := nodeEnv(t), tarball(t, "kept", "1.0.0", nil)
			p := committed(t, files{
				".gitignore":   "node_modules\n",
				"package.json": fmt.Sprintf(`{"dependencies": {"kept": %q, "old": %q}}`, kept, tarball(t, "old", "1.0.0", nil)),
			})
			sh(t, p.dir, env, manager+" install")
			c, start := p.open("run"), p.snapshot()

			p.write(
				files{"package.json": fmt.Sprintf(
					`{"dependencies": {"kept": %q, "old": %q}, "devDependencies": {"@a/new": %q}}`,
					kept,
					tarball(t, "old", "2.0.0", nil),
					tarball(t, "@a/new", "1.0.0", files{"needed": tarball(t, "needed", "1.0.0", nil)}),
				)},
			)
			sh(t, p.dir, env, manager+" install")
			p.sh("rm node_modules/kept/index.js node_modules/kept/package.json")
			p.write(files{
				"node_modules/stray/package.json": "{}", "node_modules/kept/index.js": "#!/bin/sh\necho edited\n",
				"node_modules/kept/package.json": `{"name": "kept", "version": "1.0.1"}`,
			})
			const programs = "cd node_modules; test ! -e stray; " +
				"for p in kept old new; do if [ -e .bin/$p ]; then .bin/$p; fi; done"
			const all = "kept 1.0.0\nold 2.0.0\nneeded 1.0.0\n@a/new 1.0.0"
			want := []string{"@a/new@1.0.0", "needed@1.0.0", "old@2.0.0"}
			equal(t, p.addDependencies(c, p.snapshot()), want)
			equal(t, p.run(c, env, programs), all)

			p.sh("rm -r node_modules")
			equal(t, p.addDependencies(c, start), nil)
			equal(t, p.run(c, env, programs), "kept 1.0.0\nold 1.0.0")
			equal(t, p.addDependencies(c, p.snapshot()), want)
			equal(t, p.run(c, env, programs), all)
			equal(t, c.Notes, nil)
		})
	}
}

func TestDroppedNodePackagesAreTakenOut(t *testing.T) {
	t.Parallel()
	for _, manager := range []string{"npm", "pnpm"} {
		t.Run(manager, func(t *testing.T) {
			t.Parallel()
			env := nodeEnv(t)
			manifest := fmt.Sprintf(`{"dependencies": {"kept": %q, "old": %q}}`, tarball(t, "kept", "1.0.0", nil), tarball(t, "old", "1.0.0", nil))
			p := committed(t, files{".gitignore": "node_modules\n", "package.json": manifest})
			sh(t, p.dir, env, manager+" install")
			c, start := p.open("run"), p.snapshot()
			sh(t, p.dir, env, manager+" remove old")
			const present = `for p in kept old; do node -e "require('$p')" 2>/dev/null || true; done`
			p.addDependencies(c, p.snapshot())
			equal(t, p.run(c, env, present), "kept 1.0.0")
			p.addDependencies(c, start)
			equal(t, p.run(c, env, present), "kept 1.0.0\nold 1.0.0")
		})
	}
}

func TestPnpmIsToldOnlyOfAStoreThatTheSandboxOpens(t *testing.T) {
	t.Parallel()
	env := nodeEnv(t)
	p := committed(t, files{".gitignore": "node_modules\n", "package.json": "{}"})
	sh(t, p.dir, env, "pnpm add "+tarball(t, "kept", "1.0.0", nil))
	c := p.open("run")
	const named = `echo "$npm_config_store_dir"`
	equal(t, p.run(c, env, named), filepath.Dir(sh(t, p.dir, env, "pnpm store path")))
	p.write(files{"node_modules/.modules.yaml": "storeDir: " + p.home + "/v10"})
	equal(t, p.run(c, env, named), "")
}

func TestYarnIsGivenItsCacheByItsRealPath(t *testing.T) {
	t.Parallel()
	p, home := committed(t, files{".pnp.cjs": ""}), testkit.Folder(t, files{"disk/berry/cache/a.zip": ""})
	sh(t, home, nil, "ln -s disk .yarn")
	equal(t, p.run(p.open("run"), []string{"HOME=" + home}, `echo "$YARN_GLOBAL_FOLDER"`), filepath.Join(home, "disk/berry"))
}

func TestALockFileAloneCanAskForAVersion(t *testing.T) {
	t.Parallel()
	lock := func(version string) string {
		return "{\n \"packages\": {\n  \"node_modules/inner\": {\n   \"version\": \"" + version + "\"\n  }\n }\n}\n"
	}
	p := committed(
		t,
		files{
			".gitignore":        "node_modules\n",
			"package.json":      `{"dependencies": {"outer": "1"}}`,
			"package-lock.json": lock("1.0.0"),
		},
	)
	p.write(files{
		"node_modules/outer/package.json": `{"version": "1.0.0", "dependencies": {"inner": "1"}}`,
		"node_modules/inner/package.json": `{"version": "1.0.0"}`,
	})
	c := p.open("run")
	p.write(files{"package-lock.json": lock("1.0.12"), "node_modules/inner/package.json": `{"version": "1.0.1"}`})
	equal(t, p.addDependencies(c, p.snapshot()), nil)
	p.write(files{"node_modules/inner/package.json": `{"version": "1.0.12"}`})
	equal(t, p.addDependencies(c, p.snapshot()), []string{"inner@1.0.12"})
}

func TestNothingIsBroughtThroughALink(t *testing.T) {
	t.Parallel()
	outside := testkit.Folder(t, files{"x/package.json": `{"version": "1.0.0"}`})
	p := committed(t, files{"package.json": "{}"})
	c := p.open("run")
	p.write(files{"package.json": `{"dependencies": {"x": "2"}}`})
	p.sh("ln -s '" + outside + "' node_modules")
	tree := p.snapshot()
	p.sh("rm node_modules")
	p.write(files{"node_modules/x/package.json": `{"version": "2.0.0"}`})
	equal(t, p.addDependencies(c, tree), nil)
	equal(t, contents(t, outside), files{"x/package.json": `{"version": "1.0.0"}`})
}
