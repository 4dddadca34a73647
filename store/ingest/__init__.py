"""Uploads. `add_files` (upload_commit) reads one in a scratch folder, and then puts it into its data set.

Reading        uploads, archives, label_files
Labels         labels, which calls former_layouts for the columns, label_matching for files that meet on an
               image, and replacing for the older label's fate
Which image    placing, on the index; pairing and folder_choice, on names alone
"""
