"""What any program needs: errors, files, memory limits, threads and Ctrl-C."""
