package detect

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"unicode"

	"ompiconf/internal/version"
)

// testTogether decides the located libraries. Starting the compiler is most of the cost, so they share
// one test program; only if that fails is each tried alone. With no library it tests the compiler itself.
func (p *prober) testTogether(batch []*job) {
	err := p.test(batch, testOptions{})
	status, detail := outcome(err)
	if status == Unusable && len(batch) > 1 && p.compilerWorks() == nil {
		var alone sync.WaitGroup
		for _, j := range batch {
			alone.Go(func() { p.testTogether([]*job{j}) })
		}
		alone.Wait()
		return
	}
	if err == nil {
		p.compilerSeenWorking.Store(true)
	} else if status == Unusable && p.compilerWorks() != nil {
		status, detail = CouldNotLook, "the C compiler does not work"
	}
	for _, j := range batch {
		j.result.Status, j.result.Detail = status, detail
		if status == Unusable && j.spec.Test != "" && p.test(batch, testOptions{skipAgeTest: true}) == nil {
			j.result.Status = TooOld
		}
		if status == Usable && j.isArchive() { // configure accepts an archive that make then cannot use
			j.result.Status, j.result.Detail = outcome(p.test([]*job{j}, testOptions{shared: true}))
		}
	}
}

type testOptions struct {
	shared      bool // link a shared object, not a program
	skipAgeTest bool
}

// test compiles and links one program, as configure would, and reads the versions back out of it.
func (p *prober) test(batch []*job, options testOptions) error {
	program := p.runner.fileName()
	if err := os.WriteFile(filepath.Join(p.runner.dir, program+".c"), testProgram(batch, options), 0o600); err != nil {
		return err
	}
	command := append(p.toolchain.command("CC"), "-w", "-o", program)
	if options.shared {
		command = append(command, "-shared", "-fPIC")
	}
	var libs []string
	command = append(command, p.toolchain.words("LDFLAGS")...)
	for _, j := range batch {
		command = append(command, j.searchFlags()...)
		jobLibs, err := p.libraryFlags(j)
		if err != nil {
			return err
		}
		libs = append(libs, jobLibs...)
	}
	command = slices.Concat(command, p.runPaths, []string{program + ".c"}, libs, p.toolchain.words("LIBS"))
	if _, err := p.runner.run(command...); err != nil {
		return err
	}
	binary, err := os.ReadFile(filepath.Join(p.runner.dir, program))
	if err != nil {
		return &failure{command[0] + " succeeded, but wrote no program"}
	}
	for i, j := range batch {
		if _, rest, found := bytes.Cut(binary, []byte(versionMarker(i))); found {
			number, _, _ := bytes.Cut(rest, []byte{0})
			j.result.Version, _ = version.Parse(string(number))
		}
	}
	return nil
}

// searchFlags points the compiler at the copy that was located.
func (j *job) searchFlags() (flags []string) {
	r := j.result
	for _, dir := range withSubdirs(j.spec, r.IncludeDir) {
		if !r.StandardInclude || dir != r.IncludeDir {
			flags = append(flags, "-I"+dir)
		}
	}
	for _, name := range j.spec.Defines {
		flags = append(flags, "-D"+name)
	}
	if r.LibDir != "" && !r.System {
		flags = append(flags, "-L"+r.LibDir)
	}
	if r.RunPath {
		flags = append(flags, "-Wl,-rpath,"+r.LibDir)
	}
	return flags
}

// libraryFlags is the libraries to link: what the package's own program says, or the catalog.
func (p *prober) libraryFlags(j *job) (flags []string, err error) {
	if program := filepath.Join(j.result.Prefix, "bin", j.spec.FlagsFrom); j.spec.FlagsFrom != "" && isThere(program) {
		for _, option := range []string{"--cflags", "--libs"} {
			output, err := p.runner.run(program, option)
			if err != nil {
				return nil, err
			}
			flags = append(flags, strings.Fields(output)...)
		}
		return flags, nil
	}
	for _, lib := range slices.Concat(j.spec.Libs, j.spec.SystemLibs) {
		flags = append(flags, "-l"+lib)
	}
	return flags, nil
}

func (j *job) isArchive() bool {
	return slices.ContainsFunc(j.spec.Libs, func(lib string) bool { return !isThere(filepath.Join(j.result.LibDir, "lib"+lib+".so")) })
}

func versionMarker(index int) string { return fmt.Sprintf("ompiconf-version-%d=", index) }

// testProgram includes each header and calls each symbol. It is never run, so it can be built for any
// architecture: versions are spelt into strings by the compiler.
func testProgram(batch []*job, options testOptions) []byte {
	var out, uses bytes.Buffer
	out.WriteString("#ifdef __cplusplus\n#error this compiler takes C for C++\n#endif\n")
	out.WriteString("#include <stdio.h>\n#include <sys/types.h>\n#include <stdlib.h>\n#include <string.h>\n#include <stdint.h>\n#include <unistd.h>\n")
	out.WriteString("#define OMPICONF_DIGITS(n) '0' + (n) / 1000 % 10, '0' + (n) / 100 % 10, '0' + (n) / 10 % 10, '0' + (n) % 10\n")
	for i, j := range batch {
		for _, header := range j.spec.Headers {
			fmt.Fprintf(&out, "#include <%s>\n", header)
		}
		if !options.skipAgeTest {
			out.WriteString(j.spec.Test + "\n")
		}
		for k, symbol := range j.spec.Symbols { // under another name, since the header may or may not declare it
			fmt.Fprintf(&out, "extern char ompiconf_symbol_%d_%d(void) __asm__(%q);\n", i, k, symbol)
			fmt.Fprintf(&uses, " + ompiconf_symbol_%d_%d()", i, k)
		}
		out.WriteString("#if 0\n")
		for _, parts := range j.spec.Versions {
			var defined, digits []string
			for _, part := range parts {
				macro := strings.FieldsFunc(part, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) })[0]
				defined = append(defined, "defined("+macro+")")
				digits = append(digits, "OMPICONF_DIGITS("+part+")")
			}
			marker := "'" + strings.Join(strings.Split(versionMarker(i), ""), "', '") + "'"
			fmt.Fprintf(&out, "#elif %s\nconst char ompiconf_version_%d[] = {%s, %s, 0};\n", strings.Join(defined, " && "), i, marker, strings.Join(digits, ", '.', "))
		}
		fmt.Fprintf(&out, "#else\nconst char ompiconf_version_%d[] = \"\";\n#endif\n", i)
		fmt.Fprintf(&uses, " + ompiconf_version_%d[argc]", i)
	}
	fmt.Fprintf(&out, "int main(int argc, char **argv) { return 0%s; }\n", &uses)
	return out.Bytes()
}
