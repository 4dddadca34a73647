"""Images, videos and models in S3-compatible storage, with a stand-in for each in the data folder.

Stand-ins are linked, moved and deleted just as the files would be. Only reading one needs the bucket.
"""
