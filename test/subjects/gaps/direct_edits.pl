# Perl changes environ without libc. With "racy" it does so under another thread's mktime.
use threads;
use POSIX;
my $racy = shift eq "racy";
sub grow { $ENV{"JOB_$_"} = 1 for 1 .. 50 }
grow() unless $racy;
pipe(my $done, my $tell);
my $reader = threads->create(sub { mktime(0, 0, 0, 1, 1, 100); syswrite($tell, "x") });
sysread($done, my $byte, 1);    # so that this run cannot crash
grow() if $racy;
$reader->join;
$ENV{FINISHED} = 1;
