"""What every long job needs: its folder, its threads and its progress."""
