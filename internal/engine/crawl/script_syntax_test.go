package crawl_test

import (
	"regexp"
	"strconv"
	"strings"

	"crawloperator.dev/operator/test/site"
)

// command is a line of a script, with the indented lines below it.
type command struct {
	line       int
	name, rest string
	block      []string
}

func parseScript(text string) []command {
	var commands []command
	for i, line := range strings.Split(text, "\n") {
		switch trimmed := strings.TrimSpace(line); {
		case trimmed == "" || trimmed[0] == '#':
		case line[0] == ' ' && len(commands) > 0:
			last := &commands[len(commands)-1]
			last.block = append(last.block, strings.TrimPrefix(line, "  "))
		default:
			name, rest, _ := strings.Cut(trimmed, " ")
			commands = append(commands, command{line: i + 1, name: name, rest: strings.TrimSpace(rest)})
		}
	}
	return commands
}

// lines returns the rest of the command's own line, if it has any, and then its block.
func (c command) lines() []string {
	if c.rest == "" {
		return c.block
	}
	return append([]string{c.rest}, c.block...)
}

func (c command) text() string { return strings.Join(c.lines(), "\n") }

// items returns the words of the command's own line, and then the lines of its block.
func (c command) items() []string { return append(strings.Fields(c.rest), c.block...) }

var word = regexp.MustCompile(`(?:'[^']*'|\S)+`)

// words splits a line at spaces, except between single quotes, which it drops.
func words(line string) []string {
	all := word.FindAllString(line, -1)
	for i := range all {
		all[i] = strings.ReplaceAll(all[i], "'", "")
	}
	return all
}

var numberRange = regexp.MustCompile(`\{(\d+)\.\.(\d+)\}`)

// expand returns text once for each number of its first range, such as {0..9} or {9..0}, with that number in place of
// the range and of each $n.
func expand(text string) []string {
	found := numberRange.FindStringSubmatch(text)
	if found == nil {
		return []string{text}
	}
	from, _ := strconv.Atoi(found[1]) // the pattern matches only digits
	to, _ := strconv.Atoi(found[2])
	step := 1
	if to < from {
		step = -1
	}
	var all []string
	for n := from; n != to+step; n += step {
		number := strconv.Itoa(n)
		all = append(all, strings.ReplaceAll(strings.Replace(text, found[0], number, 1), "$n", number))
	}
	return all
}

// home is where the URLs lead that a script gives as a path alone.
const home = "http://" + site.DefaultHost

func absolute(url string) string {
	if strings.HasPrefix(url, "/") {
		return home + url
	}
	return url
}

// relative is the reverse of absolute.
func relative(url string) string {
	if strings.HasPrefix(url, home+"/") {
		return url[len(home):]
	}
	return url
}

// hostAndPath turns a URL that may end in *, or * alone, into the fields of a site.Rule.
func hostAndPath(pattern string) (host, path string) {
	if pattern == "*" {
		return "", ""
	}
	host, path, _ = strings.Cut(strings.TrimPrefix(absolute(pattern), "http://"), "/")
	return host, "/" + path
}

// rows expands the lines of a list. One in double quotes is a Go string, and stands as it is.
func (s *script) rows(lines []string) []string {
	var rows []string
	for _, line := range lines {
		if strings.HasPrefix(line, `"`) {
			row, err := strconv.Unquote(line)
			s.must(err)
			rows = append(rows, row)
			continue
		}
		for _, row := range expand(line) {
			rows = append(rows, strings.Replace(absolute(row), `"url":"/`, `"url":"`+home+"/", 1))
		}
	}
	return rows
}
