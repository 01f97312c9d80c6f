#!/usr/bin/env bash
# imported_names.sh LIBRARY: it calls nothing that ends, prints to or reconfigures its host, or reads the host's locale.
# snprintf and fnmatch are called under a ClassicLocale.
set -euo pipefail
ending='_?_?exit|_Exit|quick_exit|abort|__assert_fail|raise|kill|alarm|setitimer'
printing='(__)?v?[fd]?printf(_chk)?|f?puts|putchar|fwrite|perror|syslog|_ZSt4c(out|err|log)|_ZN3fmt.*vprint.*'
changing='(sysv_|bsd_)?signal|sigaction|sigaltstack|setlocale|_ZNSt6locale6global.*|_ZSt1[35]set_(terminate|new_handler).*'
changing+='|mallopt|fe(set|enable|disable|update).*|(set|put|unset)env|f?chdir|umask|setrlimit|s?rand'
locale='strto(d|f|ld)|atof|(__isoc[0-9]+_)?sscanf|is(alpha|alnum|upper|lower|space|print|punct)|to(upper|lower)|__ctype_.*'
locale+='|strcoll|strn?casecmp|str[fp]time|localtime(_r)?|mktime'
imported=$(nm --dynamic --undefined-only --format=posix "$1" | sed 's/[@ ].*//')
[[ $imported ]] && ! grep -xE "$ending|$printing|$changing|$locale" <<<"$imported"
